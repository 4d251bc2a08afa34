; A shuffle that takes one lane from its first vector and three from its second.

define i64 @case_one_and_three(i64 %a, i64 %b, ptr %memory) {
  %next = getelementptr i8, ptr %memory, i64 16
  %x = load <4 x i32>, ptr %memory
  %y = load <4 x i32>, ptr %next
  %r = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 2, i32 7, i32 4, i32 5>
  store <4 x i32> %r, ptr %memory
  ret i64 0
}
