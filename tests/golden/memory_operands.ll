; ocellus: -O2 --emit asm
; A load becomes an operand unless a store comes between.

define void @update(ptr %cell, i64 %step) {
  %old = load i64, ptr %cell
  %new = add i64 %old, %step
  store i64 %new, ptr %cell
  ret void
}

define i32 @store_between(ptr %from, ptr %to, i32 %x) {
  %old = load i32, ptr %from
  store i32 0, ptr %to
  %result = xor i32 %x, %old
  ret i32 %result
}
