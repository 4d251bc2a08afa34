; The bits of a register above an 8- or 16-bit value are arbitrary.

define i64 @case_byte_sum(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i8
  %y = trunc i64 %b to i8
  %s = add i8 %x, %y
  %r = zext i8 %s to i64
  ret i64 %r
}

define i64 @case_half_shift(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i16
  %y = trunc i64 %b to i16
  %s = sub i16 %x, %y
  %t = lshr i16 %s, 3
  %r = zext i16 %t to i64
  ret i64 %r
}

define i64 @case_byte_choice(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i8
  %y = trunc i64 %b to i8
  %test = icmp ult i8 %x, %y
  %s = select i1 %test, i8 %x, i8 %y
  %r = zext i8 %s to i64
  ret i64 %r
}

define i64 @case_half_branch(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i16
  %y = trunc i64 %b to i16
  %s = add i16 %x, %y
  %test = icmp eq i16 %s, 0
  br i1 %test, label %zero, label %other
zero:
  store volatile i64 %a, ptr %memory
  ret i64 1
other:
  ret i64 2
}

define i64 @case_parameters(i64 %a, i64 %b, ptr %memory) {
  %r = call i64 @call_with_stray_bits(ptr @narrow, i64 %a, i64 %b)
  ret i64 %r
}

define i64 @narrow(i8 %x, i32 %y) {
  %wide = zext i8 %x to i64
  %other = zext i32 %y to i64
  %r = add i64 %wide, %other
  ret i64 %r
}

declare i64 @call_with_stray_bits(ptr, i64, i64)
