; ocellus: --emit asm --target aarch64

define i32 @three_ways(i32 %x, i32 %y) {
entry:
  %same = icmp eq i32 %x, %y
  br i1 %same, label %equal, label %differ
differ:
  %less = icmp sgt i32 %y, %x
  %sign = select i1 %less, i32 %x, i32 %y
  ret i32 %sign
equal:
  ret i32 0
}

define i32 @a_call_ends_the_flags(i32 %x, i32 %y) {
entry:
  %same = icmp eq i32 %x, %y
  br i1 %same, label %equal, label %differ
differ:
  call void @other()
  %less = icmp slt i32 %x, %y
  %least = select i1 %less, i32 %x, i32 %y
  ret i32 %least
equal:
  ret i32 0
}

define i64 @subtraction_after_compare(i64 %x, i64 %y) {
entry:
  %short = icmp ult i64 %x, %y
  %kept = select i1 %short, i64 %x, i64 7
  %rest = sub i64 %x, %y
  %sum = xor i64 %kept, %rest
  ret i64 %sum
}

define i32 @known_bits(ptr %p) {
  %byte = load i8, ptr %p
  %low = and i8 %byte, 15
  %wide = zext i8 %low to i32
  ret i32 %wide
}

define i64 @extension_serves_past_a_call(i32 %x, ptr %p) {
  %wide = sext i32 %x to i64
  call void @other()
  store i32 %x, ptr %p
  ret i64 %wide
}

define i32 @counts(i32 %count, i32 %x) {
  %big = icmp ugt i32 %x, 9
  %more = add i32 %count, 1
  %result = select i1 %big, i32 %more, i32 %count
  ret i32 %result
}

define double @stays_in_its_bank(ptr %p, double %x, i1 %loads) {
entry:
  %bits = bitcast double %x to i64
  br i1 %loads, label %load, label %exit
load:
  %loaded = load i64, ptr %p
  br label %exit
exit:
  %either = phi i64 [ %bits, %entry ], [ %loaded, %load ]
  %result = bitcast i64 %either to double
  ret double %result
}

define i64 @recurrence_on_the_right(ptr %p, ptr %end) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %all = phi i64 [ 0, %entry ], [ %more, %loop ]
  %x = load volatile i64, ptr %at
  %more = or i64 %x, %all
  %next = getelementptr i64, ptr %at, i64 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

declare void @other()
