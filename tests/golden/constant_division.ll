; ocellus: -O2 --emit asm
; Division by a constant needs no division. The reciprocal of 7 takes one bit more than that of 10.

define i32 @unsigned_by_10(i32 %x) {
  %result = udiv i32 %x, 10
  ret i32 %result
}

define i64 @unsigned_by_7(i64 %x) {
  %result = udiv i64 %x, 7
  ret i64 %result
}

define i32 @signed_by_8(i32 %x) {
  %result = sdiv i32 %x, 8
  ret i32 %result
}

define i32 @signed_remainder_by_3(i32 %x) {
  %result = srem i32 %x, 3
  ret i32 %result
}
