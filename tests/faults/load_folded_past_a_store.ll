; A load that becomes an operand of its user must not move past a write.

define i64 @case_same_address(i64 %a, i64 %b, ptr %memory) {
  %old = load i64, ptr %memory
  store i64 %a, ptr %memory
  %r = add i64 %b, %old
  ret i64 %r
}

define i64 @case_possible_alias(i64 %a, i64 %b, ptr %memory) {
  %index = and i64 %a, 7
  %p = getelementptr i8, ptr %memory, i64 %index
  %old = load i64, ptr %memory
  store i8 0, ptr %p
  %test = icmp ult i64 %old, %b
  %r = select i1 %test, i64 %a, i64 %b
  ret i64 %r
}

define i64 @case_update_in_place(i64 %a, i64 %b, ptr %memory) {
  %index = and i64 %a, 1
  %p = getelementptr i64, ptr %memory, i64 %index
  %old = load i64, ptr %memory
  store i64 %a, ptr %p
  %new = add i64 %old, %b
  store i64 %new, ptr %memory
  ret i64 0
}

define i64 @case_extension(i64 %a, i64 %b, ptr %memory) {
  %old = load i8, ptr %memory
  store i64 %a, ptr %memory
  %r = sext i8 %old to i64
  ret i64 %r
}

define i64 @case_pair_of_loads(i64 %a, i64 %b, ptr %memory) {
  %next = getelementptr i64, ptr %memory, i64 1
  %index = and i64 %a, 1
  %p = getelementptr i64, ptr %memory, i64 %index
  %x = load i64, ptr %memory
  store i64 %b, ptr %p
  %y = load i64, ptr %next
  %r = sub i64 %x, %y
  ret i64 %r
}

define i64 @case_pair_of_stores(i64 %a, i64 %b, ptr %memory) {
  %next = getelementptr i64, ptr %memory, i64 1
  %index = and i64 %a, 1
  %p = getelementptr i64, ptr %memory, i64 %index
  store i64 %a, ptr %memory
  %r = load i64, ptr %p
  store i64 %b, ptr %next
  ret i64 %r
}
