; ocellus: -O2 --emit asm --target aarch64
; The second operand is shifted or extended for free.

define i64 @shifted(i64 %a, i64 %b) {
  %s = shl i64 %b, 5
  %x = sub i64 %a, %s
  %t = ashr i64 %a, 7
  %r = xor i64 %t, %x
  ret i64 %r
}

define i64 @extended(i64 %a, i32 %b, i8 %c) {
  %wide = sext i32 %b to i64
  %s = shl i64 %wide, 2
  %x = add i64 %a, %s
  %byte = zext i8 %c to i64
  %r = sub i64 %x, %byte
  ret i64 %r
}

define i32 @inverted(i32 %a, i32 %b) {
  %not = xor i32 %b, -1
  %r = and i32 %a, %not
  ret i32 %r
}
