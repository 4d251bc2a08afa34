; ocellus: -O2 --emit asm --target aarch64
; Accesses to neighbouring words go together, unless they are volatile.

define void @swap(ptr %p) {
  %q = getelementptr i64, ptr %p, i64 1
  %x = load i64, ptr %p
  %y = load i64, ptr %q
  store i64 %y, ptr %p
  store i64 %x, ptr %q
  ret void
}

define double @floats(ptr %p) {
  %q = getelementptr double, ptr %p, i64 -1
  %x = load double, ptr %p
  %y = load double, ptr %q
  %r = fsub double %x, %y
  ret double %r
}

define void @volatile_words(ptr %p, i32 %x) {
  %q = getelementptr i32, ptr %p, i64 1
  store volatile i32 %x, ptr %p
  store volatile i32 %x, ptr %q
  ret void
}
