; Switches whose weights name a case that is tested before the others.

define i64 @case_out_of_a_table(i64 %a, i64 %b, ptr %memory) {
  switch i64 %a, label %other [
    i64 0, label %first  i64 1, label %second  i64 2, label %likely  i64 3, label %third  i64 7, label %fourth
  ], !prof !0
first:
  ret i64 %b
second:
  ret i64 11
likely:
  ret i64 12
third:
  ret i64 13
fourth:
  ret i64 14
other:
  ret i64 15
}

define i64 @case_range_without_default(i64 %a, i64 %b, ptr %memory) {
  %low = and i64 %a, 3
  switch i64 %low, label %never [
    i64 0, label %first  i64 1, label %likely  i64 2, label %likely  i64 3, label %last
  ], !prof !1
first:
  ret i64 %b
likely:
  ret i64 %a
last:
  ret i64 9
never:
  unreachable
}

!0 = !{!"branch_weights", i32 1, i32 1, i32 1, i32 2000, i32 1, i32 1}
!1 = !{!"branch_weights", i32 0, i32 1, i32 1000, i32 1000, i32 1}
