; ocellus: -O2 --emit asm --target aarch64
; An access takes an offset or an index, or moves its own base.

define i64 @scaled_offset(ptr %p) {
  %q = getelementptr i64, ptr %p, i64 4095
  %r = load i64, ptr %q
  ret i64 %r
}

define i64 @unscaled_offset(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 -3
  %r = load i64, ptr %q
  ret i64 %r
}

define i64 @extended_index(ptr %p, i32 %i) {
  %index = sext i32 %i to i64
  %q = getelementptr i16, ptr %p, i64 %index
  %x = load i16, ptr %q
  %r = sext i16 %x to i64
  ret i64 %r
}

define ptr @post_index(ptr %start) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i64, ptr %p, i64 1
  %x = load i64, ptr %p
  %done = icmp eq i64 %x, 0
  br i1 %done, label %exit, label %loop
exit:
  ret ptr %next
}

define ptr @pre_index(ptr %start) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i64, ptr %p, i64 -1
  %x = load i64, ptr %next
  %done = icmp eq i64 %x, 0
  br i1 %done, label %exit, label %loop
exit:
  ret ptr %next
}
