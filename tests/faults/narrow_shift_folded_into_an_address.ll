; The base is such that the address is %memory only if the index wraps at 32 bits.

define i64 @case_unsigned(i64 %a, i64 %b, ptr %memory) {
  %hidden = call i64 @hide(i64 %a)
  %same = trunc i64 %hidden to i32
  %wrapped = shl i32 %same, 3
  %expected = zext i32 %wrapped to i64
  %back = mul i64 %expected, -1
  %start = ptrtoint ptr %memory to i64
  %moved = add i64 %start, %back
  %opaque = call i64 @hide(i64 %moved)
  %base = inttoptr i64 %opaque to ptr
  %x = trunc i64 %a to i32
  %narrow = shl i32 %x, 3
  %index = zext i32 %narrow to i64
  %p = getelementptr i8, ptr %base, i64 %index
  %r = load i64, ptr %p
  ret i64 %r
}

define i64 @case_signed(i64 %a, i64 %b, ptr %memory) {
  %hidden = call i64 @hide(i64 %a)
  %same = trunc i64 %hidden to i32
  %wrapped = shl i32 %same, 3
  %expected = sext i32 %wrapped to i64
  %back = mul i64 %expected, -1
  %start = ptrtoint ptr %memory to i64
  %moved = add i64 %start, %back
  %opaque = call i64 @hide(i64 %moved)
  %base = inttoptr i64 %opaque to ptr
  %x = trunc i64 %a to i32
  %narrow = shl i32 %x, 3
  %index = sext i32 %narrow to i64
  %p = getelementptr i8, ptr %base, i64 %index
  %r = load i64, ptr %p
  ret i64 %r
}

declare i64 @hide(i64)
