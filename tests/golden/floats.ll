; ocellus: -O2 --emit asm
; Constants come from memory, and equality has to rule out NaN.

define double @scaled(i32 %n, double %x) {
  %real = sitofp i32 %n to double
  %half = fmul double %x, 0.5
  %sum = fadd double %half, %real
  ret double %sum
}

define i1 @equal(float %a, float %b) {
  %equal = fcmp oeq float %a, %b
  ret i1 %equal
}
