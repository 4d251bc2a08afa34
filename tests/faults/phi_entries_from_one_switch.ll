; Several edges of a switch reach one block, and all must bring the same values, though each knows another %a.

define i64 @case_dense(i64 %a, i64 %b, ptr %memory) {
entry:
  switch i64 %a, label %join [
  i64 0, label %join
  i64 1, label %one
  i64 2, label %join
  i64 3, label %two
  i64 4, label %join
  i64 7, label %three
  ]
one:
  br label %join
two:
  store volatile i64 %b, ptr %memory
  br label %join
three:
  br label %join
join:
  %x = phi i64 [ 1311768467463790321, %entry ], [ 1311768467463790321, %entry ], [ 1311768467463790321, %entry ],
  [ 1311768467463790321, %entry ], [ 1311768467463790329, %one ], [ %b, %two ], [ 0, %three ]
  %y = phi i64 [ %a, %entry ], [ %a, %entry ], [ %a, %entry ], [ %a, %entry ],
  [ %a, %one ], [ 5, %two ], [ %b, %three ]
  %r = sub i64 %x, %y
  ret i64 %r
}

define i64 @case_sparse(i64 %a, i64 %b, ptr %memory) {
entry:
  switch i64 %a, label %join [
  i64 -1, label %join
  i64 1, label %one
  i64 128, label %join
  i64 65535, label %two
  i64 2147483648, label %join
  i64 4294967296, label %three
  ]
one:
  br label %join
two:
  store volatile i64 %b, ptr %memory
  br label %join
three:
  br label %join
join:
  %x = phi i64 [ 1311768467463790321, %entry ], [ 1311768467463790321, %entry ], [ 1311768467463790321, %entry ],
  [ 1311768467463790321, %entry ], [ 1311768467463790329, %one ], [ %b, %two ], [ 0, %three ]
  %y = phi i64 [ %a, %entry ], [ %a, %entry ], [ %a, %entry ], [ %a, %entry ],
  [ %a, %one ], [ 5, %two ], [ %b, %three ]
  %r = sub i64 %x, %y
  ret i64 %r
}
