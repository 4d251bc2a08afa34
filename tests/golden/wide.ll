; ocellus: -O2 --emit asm
; An i128 is a pair of registers.

define i128 @sum(i128 %a, i128 %b) {
  %sum = add i128 %a, %b
  ret i128 %sum
}

define i1 @less(i128 %a, i128 %b) {
  %less = icmp slt i128 %a, %b
  ret i1 %less
}

define i128 @quotient(i128 %a, i128 %b) {
  %quotient = udiv i128 %a, %b
  ret i128 %quotient
}
