; The test also fills each gap with code. Every kind of branch, and the jump table, goes to both %first and %second,
; and in no layout are both near.

define i64 @case_every_kind(i64 %a, i64 %b, ptr %memory) {
  %trail = getelementptr i64, ptr %memory, i64 1
  %sign = icmp slt i64 %a, 0
  br i1 %sign, label %first, label %test1
test1:
  store volatile i64 1, ptr %trail
  %masked = and i64 %a, 128
  %bit = icmp ne i64 %masked, 0
  br i1 %bit, label %second, label %test2
test2:
  store volatile i64 2, ptr %trail
  %a_zero = icmp eq i64 %a, 0
  br i1 %a_zero, label %first, label %test3
test3:
  store volatile i64 3, ptr %trail
  %b_zero = icmp eq i64 %b, 0
  br i1 %b_zero, label %second, label %test4
test4:
  store volatile i64 4, ptr %trail
  %equal = icmp eq i64 %a, %b
  br i1 %equal, label %first, label %test5
test5:
  store volatile i64 5, ptr %trail
  %above = icmp ugt i64 %a, %b
  br i1 %above, label %second, label %test6
test6:
  store volatile i64 6, ptr %trail
  %low = and i64 %b, 7
  switch i64 %low, label %exit [
  i64 0, label %first
  i64 1, label %second
  i64 2, label %one
  i64 3, label %two
  i64 4, label %three
  i64 5, label %second
  i64 6, label %first
  i64 7, label %one
  ]
one:
  store volatile i64 10, ptr %trail
  br label %exit
two:
  store volatile i64 11, ptr %trail
  br label %exit
three:
  store volatile i64 12, ptr %trail
  br label %exit
first:
  ; gap
  ret i64 %a
second:
  ; gap
  %left = load volatile i64, ptr %trail
  %halved = lshr i64 %left, 32
  store volatile i64 %halved, ptr %trail
  %done = icmp eq i64 %halved, 0
  br i1 %done, label %exit, label %second
exit:
  ret i64 %b
}
