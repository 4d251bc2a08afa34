; ocellus: -O2 --emit asm --target aarch64
; A product joins the sum or difference that uses it.

define i64 @sum(i64 %a, i64 %b, i64 %c) {
  %p = mul i64 %a, %b
  %r = add i64 %p, %c
  ret i64 %r
}

define i32 @remainder(i32 %a, i32 %b) {
  %r = urem i32 %a, %b
  ret i32 %r
}

define i64 @widening(i32 %a, i32 %b, i64 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %c, %p
  ret i64 %r
}
