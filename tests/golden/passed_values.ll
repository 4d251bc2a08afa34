; ocellus: -O2 --emit asm
; Where a branch has found a value equal to a constant, its edge passes the value, which is in a register already.
; fires: branches.passed.eq
; fires: branches.passed.ne
; call: null_or_last(0) = 0
; call: seven_or_quotient(7, 2) = 7
; call: seven_or_quotient(9, 2) = 4

define i64 @null_or_last(ptr %list) {
entry:
  %is_empty = icmp eq ptr %list, null
  br i1 %is_empty, label %exit, label %look
look:
  %last = load i64, ptr %list
  br label %exit
exit:
  %result = phi i64 [ 0, %entry ], [ %last, %look ]
  ret i64 %result
}

define i32 @seven_or_quotient(i32 %x, i32 %y) {
entry:
  %differs = icmp ne i32 %x, 7
  br i1 %differs, label %divide, label %exit
divide:
  %quotient = udiv i32 %x, %y
  br label %exit
exit:
  %result = phi i32 [ 7, %entry ], [ %quotient, %divide ]
  ret i32 %result
}
