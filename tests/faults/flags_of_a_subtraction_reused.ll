; The carry and overflow of arithmetic describe its operands, and not its result.

define i64 @case_result_is_positive(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 %a, %b
  %test = icmp sgt i64 %d, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_result_is_not_negative(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 %a, %b
  %test = icmp sge i64 %d, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_result_is_above_zero(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 %a, %b
  %test = icmp ugt i64 %d, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_operands_swapped(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 %a, %b
  %test = icmp ult i64 %b, %a
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_subtraction_as_an_addition(i64 %a, i64 %b, ptr %memory) {
  %d = add i64 %a, -3
  %test = icmp ult i64 %a, 3
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_sum_is_not_positive(i64 %a, i64 %b, ptr %memory) {
  %d = add i64 %a, %b
  %test = icmp sle i64 %d, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}

define i64 @case_narrower_comparison(i64 %a, i64 %b, ptr %memory) {
  %d = sub i64 %a, %b
  %low = trunc i64 %d to i32
  %test = icmp slt i32 %low, 0
  %r = select i1 %test, i64 %d, i64 77
  ret i64 %r
}
