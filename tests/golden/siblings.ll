; ocellus: -O2 --emit asm
; A quotient and a remainder of the same operands share one division.

define i32 @divide(i32 %a, i32 %b, ptr %rest) {
  %quotient = udiv i32 %a, %b
  %remainder = urem i32 %a, %b
  store i32 %remainder, ptr %rest
  ret i32 %quotient
}
