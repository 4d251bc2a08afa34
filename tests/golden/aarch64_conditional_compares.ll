; ocellus: -O2 --emit asm --target aarch64
; Two comparisons that are combined stay in the flags.

define i64 @both(i64 %a, i64 %b, i64 %c) {
  %x = icmp slt i64 %a, %b
  %y = icmp ne i64 %c, 7
  %test = and i1 %x, %y
  %r = select i1 %test, i64 %a, i64 %c
  ret i64 %r
}

define void @either(i32 %a, i32 %b, i32 %c, ptr %p) {
  %x = icmp eq i32 %a, 3
  %y = icmp ult i32 %b, %c
  %test = or i1 %x, %y
  br i1 %test, label %store, label %exit
store:
  store i32 0, ptr %p
  br label %exit
exit:
  ret void
}
