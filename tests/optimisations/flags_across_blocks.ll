; Flags that serve a later block must outlast the zeros, moves and additions on the way there.

define i64 @case_three_ways(i64 %a, i64 %b, ptr %memory) {
entry:
  %same = icmp eq i64 %a, %b
  br i1 %same, label %exit, label %differ
differ:
  %below = icmp ugt i64 %b, %a
  br i1 %below, label %exit, label %above
above:
  %less = icmp slt i64 %a, %b
  %sign = select i1 %less, i64 0, i64 5
  br label %exit
exit:
  %r = phi i64 [ 0, %entry ], [ 1, %differ ], [ %sign, %above ]
  ret i64 %r
}

define i64 @case_after_a_join(i64 %a, i64 %b, ptr %memory) {
entry:
  %inside = icmp ult i64 %a, %b
  br i1 %inside, label %write, label %join
write:
  store i64 %a, ptr %memory
  br label %join
join:
  %x = phi i64 [ 0, %entry ], [ %b, %write ]
  %less = icmp slt i64 %a, %b
  %r = select i1 %less, i64 %x, i64 9
  ret i64 %r
}

define i64 @case_one_path_overwrites(i64 %a, i64 %b, ptr %memory) {
entry:
  %inside = icmp ult i64 %a, %b
  br i1 %inside, label %count, label %join
count:
  %old = load i64, ptr %memory
  %new = xor i64 %old, %b
  store i64 %new, ptr %memory
  br label %join
join:
  %less = icmp slt i64 %a, %b
  %r = select i1 %less, i64 %a, i64 9
  ret i64 %r
}

define i64 @case_not_round_a_loop(i64 %a, i64 %b, ptr %memory) {
entry:
  %same = icmp eq i64 %a, %b
  br i1 %same, label %exit, label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i64 [ 1, %entry ], [ %y, %loop ]
  %less = icmp slt i64 %a, %b
  %y = select i1 %less, i64 %round, i64 %x
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  %r = phi i64 [ 7, %entry ], [ %y, %loop ]
  ret i64 %r
}

define i64 @case_beside_a_subtraction(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i32
  %room = sub i32 32, %x
  %fits = icmp slt i32 %x, 33
  %y = select i1 %fits, i32 %room, i32 %x
  %below = icmp ult i64 %a, %b
  %kept = select i1 %below, i64 %a, i64 3
  %rest = sub i64 %a, %b
  store i32 %y, ptr %memory
  %r = xor i64 %kept, %rest
  ret i64 %r
}
