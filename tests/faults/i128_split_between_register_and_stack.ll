; An i128 for which one register is left goes on the stack whole.

define i64 @case_passed_after_five(i64 %a, i64 %b, ptr %memory) {
  %wide = load i128, ptr %memory
  %r = call i64 @after_five(i64 1, i64 2, i64 3, i64 4, i64 %a, i128 %wide, i64 %b)
  ret i64 %r
}

define i64 @case_received_after_five(i64 %a, i64 %b, ptr %memory) {
  %r = call i64 @call_after_five(ptr @receive_after_five, i64 %a, i64 %b)
  ret i64 %r
}

define i64 @receive_after_five(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i128 %wide, i64 %last) {
  call void @mix_wide(i128 %wide)
  ret i64 %last
}

define i64 @case_passed_after_seven(i64 %a, i64 %b, ptr %memory) {
  %wide = load i128, ptr %memory
  %r = call i64 @after_seven(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 %a, i128 %wide, i64 %b)
  ret i64 %r
}

define i64 @case_received_after_seven(i64 %a, i64 %b, ptr %memory) {
  %r = call i64 @call_after_seven(ptr @receive_after_seven, i64 %a, i64 %b)
  ret i64 %r
}

define i64 @receive_after_seven(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i128 %wide, i64 %last) {
  call void @mix_wide(i128 %wide)
  ret i64 %last
}

declare i64 @after_five(i64, i64, i64, i64, i64, i128, i64)
declare i64 @call_after_five(ptr, i64, i64)
declare i64 @after_seven(i64, i64, i64, i64, i64, i64, i64, i128, i64)
declare i64 @call_after_seven(ptr, i64, i64)
declare void @mix_wide(i128)
