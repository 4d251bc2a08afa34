; ocellus: --stop-after saturate
; Rules build on each other's results, and equal values are computed once.

define i32 @identities(i32 %x, i32 %y) {
  %either = or i32 %y, %x
  %absorbed = and i32 %either, %x
  %low = and i32 %absorbed, 255
  %masked = and i32 %low, 60
  %zero = xor i32 %absorbed, %x
  %result = or i32 %masked, %zero
  ret i32 %result
}

define i64 @loads(ptr %cell, ptr %other) {
  %first = load i64, ptr %cell
  %same = load i64, ptr %cell
  %product = mul i64 %first, %same
  store i64 %product, ptr %other
  %changed = load i64, ptr %cell
  ret i64 %changed
}
