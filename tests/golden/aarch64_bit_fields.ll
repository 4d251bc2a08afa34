; ocellus: -O2 --emit asm --target aarch64
; A shift with a mask, or two shifts, is one instruction.

define i32 @unsigned_field(i32 %x) {
  %s = lshr i32 %x, 5
  %r = and i32 %s, 127
  ret i32 %r
}

define i64 @signed_field(i64 %x) {
  %s = shl i64 %x, 20
  %r = ashr i64 %s, 52
  ret i64 %r
}

define i32 @placed_field(i32 %x) {
  %m = and i32 %x, 31
  %r = shl i32 %m, 9
  ret i32 %r
}

define i32 @inserted_field(i32 %x, i32 %y) {
  %kept = and i32 %x, -3841
  %s = shl i32 %y, 8
  %field = and i32 %s, 3840
  %r = or i32 %kept, %field
  ret i32 %r
}
