; ocellus: --emit asm --target aarch64

define i32 @folds_across_blocks(ptr %p, i64 %index, i1 %wanted) {
entry:
  %at = getelementptr i32, ptr %p, i64 %index
  br i1 %wanted, label %read, label %exit
read:
  %x = load i32, ptr %at
  ret i32 %x
exit:
  ret i32 0
}

; The address is needed anyway, so folding it would keep two more values alive.
define i32 @an_address_that_escapes_stays(ptr %p, i64 %index) {
entry:
  %at = getelementptr i32, ptr %p, i64 %index
  %wanted = call i1 @look(ptr %at)
  br i1 %wanted, label %read, label %exit
read:
  %x = load i32, ptr %at
  ret i32 %x
exit:
  ret i32 0
}

define i32 @through_an_exact_extension(ptr %p, i32 %index) {
  %next = add nsw i32 %index, 1
  %wide = sext i32 %next to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  %x = load i32, ptr %at
  ret i32 %x
}

define i32 @not_through_one_that_may_wrap(ptr %p, i32 %index) {
  %next = add i32 %index, 1
  %wide = sext i32 %next to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  %x = load i32, ptr %at
  ret i32 %x
}

define void @a_field_is_computed_for_each_call(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 24
  call i1 @look(ptr %field)
  call i1 @look(ptr %field)
  store i8 0, ptr %p
  ret void
}

declare i1 @look(ptr)
