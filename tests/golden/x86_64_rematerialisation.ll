; ocellus: --emit asm --target x86_64

define void @frame_addresses_cross_no_call() {
  %frame = alloca [64 x i8]
  %field = getelementptr i8, ptr %frame, i64 8
  %number = ptrtoint ptr %field to i64
  %further = add i64 %number, 16
  %inner = inttoptr i64 %further to ptr
  call void @use(ptr %field, ptr %inner)
  call void @use(ptr %inner, ptr %field)
  store i8 0, ptr %inner
  ret void
}

define void @nor_do_over_aligned_ones() {
  %frame = alloca [64 x i8], align 64
  %field = getelementptr i8, ptr %frame, i64 8
  call void @use(ptr %frame, ptr %field)
  call void @use(ptr %field, ptr %frame)
  store i8 0, ptr %field
  ret void
}

define void @but_a_dynamic_allocation_must(i64 %size) {
  %frame = alloca i64
  %dynamic = alloca i8, i64 %size
  call void @use(ptr %frame, ptr %dynamic)
  call void @use(ptr %dynamic, ptr %frame)
  ret void
}

declare void @use(ptr, ptr)
