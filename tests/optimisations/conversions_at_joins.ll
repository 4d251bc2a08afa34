; Conversions that move to the edges of a join, and extensions that an address takes in.

define i64 @case_both_extensions(i64 %a, i64 %b, ptr %memory) {
entry:
  %first = load i8, ptr %memory
  %less = icmp ult i64 %a, %b
  br i1 %less, label %other, label %join
other:
  %at = getelementptr i8, ptr %memory, i64 5
  %second = load i8, ptr %at
  %high = icmp eq i8 %second, -71
  br i1 %high, label %last, label %join
join:
  %byte = phi i8 [ %first, %entry ], [ %second, %other ]
  br label %last
last:
  %either = phi i8 [ %byte, %join ], [ -3, %other ]
  store i8 %either, ptr %memory
  %signed = sext i8 %either to i64
  %unsigned = zext i8 %either to i64
  %r = mul i64 %signed, %unsigned
  ret i64 %r
}

define i64 @case_round_a_loop(i64 %a, i64 %b, ptr %memory) {
entry:
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %latch ]
  %state = phi i16 [ -1, %entry ], [ %kept, %latch ]
  %sum = phi i64 [ %a, %entry ], [ %grown, %latch ]
  %wide = zext i16 %state to i64
  %grown = add i64 %sum, %wide
  %odd = trunc i64 %grown to i1
  br i1 %odd, label %read, label %latch
read:
  %at = getelementptr i16, ptr %memory, i64 %round
  %loaded = load i16, ptr %at
  br label %latch
latch:
  %kept = phi i16 [ %state, %loop ], [ %loaded, %read ]
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, 9
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %grown
}

define i64 @case_banks(i64 %a, i64 %b, ptr %memory) {
entry:
  %real = uitofp i64 %a to double
  %bits = bitcast double %real to i64
  %less = icmp ult i64 %a, %b
  br i1 %less, label %other, label %join
other:
  br label %join
join:
  %either = phi i64 [ %bits, %entry ], [ 4611686018427387904, %other ]
  %back = bitcast i64 %either to double
  %half = fmul double %back, 0.5
  store double %half, ptr %memory
  ret i64 %either
}

define i64 @case_index_that_cannot_wrap(i64 %a, i64 %b, ptr %memory) {
  %narrow = trunc i64 %a to i32
  %small = srem i32 %narrow, 3
  %next = add nsw i32 %small, 4
  %wide = sext i32 %next to i64
  %at = getelementptr i64, ptr %memory, i64 %wide
  %r = load i64, ptr %at
  ret i64 %r
}

define i64 @case_narrow_value_past_a_call(i64 %a, i64 %b, ptr %memory) {
  %narrow = trunc i64 %a to i32
  %x = add i32 %narrow, 1
  %wide = sext i32 %x to i64
  %hidden = call i64 @hide(i64 %b)
  store i32 %x, ptr %memory
  %other = zext i32 %x to i64
  %part = mul i64 %wide, %hidden
  %r = add i64 %part, %other
  ret i64 %r
}

declare i64 @hide(i64)
