; `signext` and `zeroext` promise the callee 32 good bits.

define i64 @case_each_kind(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i8
  %y = trunc i64 %b to i16
  %r = call i64 @see_registers(i8 signext %x, i8 zeroext %x, i16 signext %y, i16 zeroext %y)
  ret i64 %r
}

define i64 @case_truth_value(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i1
  %r = call i64 @see_register(i1 zeroext %x)
  ret i64 %r
}

define i64 @case_constants(i64 %a, i64 %b, ptr %memory) {
  %r = call i64 @see_registers(i8 signext -3, i8 zeroext -3, i16 signext -3, i16 zeroext -3)
  ret i64 %r
}

define i64 @case_tail_call(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i8
  %y = trunc i64 %b to i8
  %s = add i8 %x, %y
  %r = tail call i64 @see_registers(i8 signext %s, i8 zeroext %s, i16 signext 0, i16 zeroext 0)
  ret i64 %r
}

declare i64 @see_register(i1 zeroext)
declare i64 @see_registers(i8 signext, i8 zeroext, i16 signext, i16 zeroext)
