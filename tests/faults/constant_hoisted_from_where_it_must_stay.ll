; A costly constant is used in a loop, both as a plain operand and where only a constant will do.

define i64 @case_switch_case(i64 %a, i64 %b, ptr %memory) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x = phi i64 [ %a, %entry ], [ %y, %latch ]
  switch i64 %x, label %latch [ i64 1311768467463790321, label %one  i64 -1311768467463790322, label %two ]
one:
  store volatile i64 1311768467463790321, ptr %memory
  br label %latch
two:
  store volatile i64 -1311768467463790322, ptr %memory
  br label %latch
latch:
  %y = xor i64 %x, 1311768467463790321
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %y
}

define i64 @case_immarg(i64 %a, i64 %b, ptr %memory) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x = phi i64 [ %a, %entry ], [ %y, %latch ]
  %count = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  %bit = trunc i64 %count to i1
  %flag = select i1 %bit, i1 false, i1 true
  %byte = zext i1 %flag to i8
  store volatile i8 %byte, ptr %memory
  call void @llvm.prefetch.p0(ptr %memory, i32 0, i32 3, i32 1)
  br label %latch
latch:
  %y = add i64 %count, %b
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %y
}

define i64 @case_divisor(i64 %a, i64 %b, ptr %memory) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x = phi i64 [ %a, %entry ], [ %y, %latch ]
  %q = udiv i64 %x, 1000000007
  %s = srem i64 %b, 1000000007
  %t = add i64 %q, %s
  br label %latch
latch:
  %y = mul i64 %t, 1000000007
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %y
}

; The division is the same in each round, and traps if it is moved above its guard.
define i64 @case_guarded_division(i64 %a, i64 %b, ptr %memory) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x = phi i64 [ %a, %entry ], [ %y, %latch ]
  %zero = icmp eq i64 %b, 0
  br i1 %zero, label %latch, label %divide
divide:
  %q = udiv i64 1311768467463790321, %b
  br label %latch
latch:
  %z = phi i64 [ 1311768467463790321, %loop ], [ %q, %divide ]
  %y = add i64 %x, %z
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %y
}

declare i64 @llvm.ctlz.i64(i64, i1 immarg)
declare void @llvm.prefetch.p0(ptr, i32 immarg, i32 immarg, i32 immarg)
