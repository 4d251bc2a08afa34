; A long aggregate is changed in place only at its last use.

define i64 @case_versions(i64 %a, i64 %b, ptr %memory) {
entry:
  %first = insertvalue [20 x i64] zeroinitializer, i64 %a, 3
  %second = insertvalue [20 x i64] %first, i64 %b, 3
  %third = insertvalue [20 x i64] %first, i64 %b, 4
  %old = extractvalue [20 x i64] %second, 3
  %fourth = insertvalue [20 x i64] %second, i64 7, 3
  %fifth = insertvalue [20 x i64] %third, i64 9, 3
  %is_less = icmp ult i64 %a, %b
  br i1 %is_less, label %other, label %join
other:
  br label %join
join:
  %chosen = phi [20 x i64] [ %third, %entry ], [ %fifth, %other ]
  %x = extractvalue [20 x i64] %chosen, 3
  %y = extractvalue [20 x i64] %fourth, 3
  store i64 %old, ptr %memory
  %sum = add i64 %x, %y
  ret i64 %sum
}
