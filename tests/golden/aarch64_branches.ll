; ocellus: -O2 --emit asm --target aarch64
; A test of zero, of one bit or of the sign needs no flags.

define void @zero(i64 %x, ptr %p) {
  %test = icmp ne i64 %x, 0
  br i1 %test, label %store, label %exit
store:
  store i32 0, ptr %p
  br label %exit
exit:
  ret void
}

define void @bit(i64 %x, ptr %p) {
  %bit = and i64 %x, 1099511627776
  %test = icmp eq i64 %bit, 0
  br i1 %test, label %store, label %exit
store:
  store i32 0, ptr %p
  br label %exit
exit:
  ret void
}

define void @sign(i32 %x, ptr %p) {
  %test = icmp slt i32 %x, 0
  br i1 %test, label %store, label %exit
store:
  store i32 0, ptr %p
  br label %exit
exit:
  ret void
}
