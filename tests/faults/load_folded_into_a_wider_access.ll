; Each load is of the last bytes before a page that cannot be read.

define i64 @case_byte_sum(i64 %a, i64 %b, ptr %memory) {
  %p = getelementptr i8, ptr %memory, i64 63
  %x = load i8, ptr %p
  %y = trunc i64 %a to i8
  %s = add i8 %y, %x
  %r = zext i8 %s to i64
  ret i64 %r
}

define i64 @case_half_product(i64 %a, i64 %b, ptr %memory) {
  %p = getelementptr i8, ptr %memory, i64 62
  %x = load i16, ptr %p
  %y = trunc i64 %a to i16
  %s = mul i16 %y, %x
  %r = zext i16 %s to i64
  ret i64 %r
}

define i64 @case_byte_choice(i64 %a, i64 %b, ptr %memory) {
  %p = getelementptr i8, ptr %memory, i64 63
  %x = load i8, ptr %p
  %test = icmp ult i64 %a, %b
  %s = select i1 %test, i8 %x, i8 5
  %r = zext i8 %s to i64
  ret i64 %r
}

define i64 @case_three_bytes(i64 %a, i64 %b, ptr %memory) {
  %p = getelementptr i8, ptr %memory, i64 61
  %x = load i24, ptr %p
  %r = zext i24 %x to i64
  ret i64 %r
}

define i64 @case_float_negation(i64 %a, i64 %b, ptr %memory) {
  %p = getelementptr i8, ptr %memory, i64 60
  %x = load float, ptr %p
  %y = fneg float %x
  store float %y, ptr %memory
  ret i64 0
}

define i64 @case_double_magnitude(i64 %a, i64 %b, ptr %memory) {
  %p = getelementptr i8, ptr %memory, i64 56
  %x = load double, ptr %p
  %y = call double @llvm.fabs.f64(double %x)
  %r = bitcast double %y to i64
  ret i64 %r
}

declare double @llvm.fabs.f64(double)
