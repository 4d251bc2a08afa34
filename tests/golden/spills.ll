; ocellus: -O2 --emit asm
; Seven integers and a float live across a call, which keeps six integer registers and no float ones.

declare void @other()

define double @across_a_call(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, ptr %cell, double %x) {
  %f = load volatile i64, ptr %cell
  call void @other()
  store volatile i64 %a, ptr %cell
  store volatile i64 %b, ptr %cell
  store volatile i64 %c, ptr %cell
  store volatile i64 %d, ptr %cell
  store volatile i64 %e, ptr %cell
  store volatile i64 %f, ptr %cell
  ret double %x
}
