; A negation sets the flags of `0 - a`, which are neither those of `a - 0` nor, on overflow, those of its result.

define i64 @case_result_is_positive(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 0, %a
  %test = icmp sgt i64 %d, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_result_is_negative(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 0, %a
  %test = icmp slt i64 %d, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_operand_is_negative(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 0, %a
  %test = icmp slt i64 %a, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_operand_is_positive(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 0, %a
  %test = icmp sgt i64 %a, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_unsigned_comparison_with_a_negation(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 0, %b
  %test = icmp ult i64 %a, %d
  %r = zext i1 %test to i64
  ret i64 %r
}

define i64 @case_signed_comparison_with_a_negation(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 0, %b
  %test = icmp slt i64 %a, %d
  %r = zext i1 %test to i64
  ret i64 %r
}
