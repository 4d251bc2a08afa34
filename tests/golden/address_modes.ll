; ocellus: -O2 --emit asm
; Bases, scaled indices and offsets fold into one operand, but 32-bit arithmetic that may wrap does not.

@near = internal global [16 x i32] zeroinitializer
@far = external global i32

define i32 @indexed(ptr %base, i64 %index) {
  %element = getelementptr i32, ptr %base, i64 %index
  %field = getelementptr i8, ptr %element, i64 12
  %value = load i32, ptr %field
  ret i32 %value
}

define i8 @wrapping_index(ptr %base, i32 %index) {
  %scaled = shl i32 %index, 2
  %wide = zext i32 %scaled to i64
  %element = getelementptr i8, ptr %base, i64 %wide
  %value = load i8, ptr %element
  ret i8 %value
}

define i32 @globals() {
  %third = load i32, ptr getelementptr (i32, ptr @near, i64 2)
  %other = load i32, ptr @far
  %sum = add i32 %third, %other
  ret i32 %sum
}
