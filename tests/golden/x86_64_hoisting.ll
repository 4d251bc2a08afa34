; ocellus: --emit asm --target x86_64

define void @near_constants_share_a_base(ptr %p, ptr %q, ptr %r) {
  store i64 1311768467463790320, ptr %p
  store i64 1311768467463790328, ptr %q
  store i64 1311768467463790312, ptr %r
  ret void
}

define i64 @leaves_the_loop(i64 %seed, i64 %rounds) {
entry:
  br label %loop
loop:
  %x = phi i64 [ %seed, %entry ], [ %y, %loop ]
  %left = phi i64 [ %rounds, %entry ], [ %next, %loop ]
  %y = mul i64 %x, 6364136223846793005
  %next = add i64 %left, -1
  %done = icmp eq i64 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %y
}

; The weights say that the use is rarer than the loop's entry.
define void @stays_on_a_cold_path(ptr %p) {
entry:
  br label %loop
loop:
  %x = load volatile i64, ptr %p
  switch i64 %x, label %loop [ i64 1, label %rare  i64 2, label %exit ], !prof !0
rare:
  store volatile i64 6364136223846793005, ptr %p
  br label %loop
exit:
  ret void
}

define void @one_use_stays(ptr %p, i1 %wanted) {
entry:
  br i1 %wanted, label %write, label %exit
write:
  store i64 6364136223846793005, ptr %p
  br label %exit
exit:
  ret void
}

define i64 @a_phi_operand_shares_too(i64 %x) {
entry:
  %big = icmp ugt i64 %x, 6364136223846793005
  br i1 %big, label %exit, label %call
call:
  %y = call i64 @use(i64 %x)
  br label %exit
exit:
  %z = phi i64 [ 6364136223846793006, %entry ], [ %y, %call ]
  ret i64 %z
}

declare i64 @use(i64)

!0 = !{!"branch_weights", i32 100000, i32 1, i32 100000}
