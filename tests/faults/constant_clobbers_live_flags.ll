; The cheapest way to make a zero on x86-64 overwrites the flags.

define i64 @case_zero_between_two_uses(i64 %a, i64 %b, ptr %memory) {
  %test = icmp ult i64 %a, %b
  %x = select i1 %test, i64 %a, i64 0
  store volatile i64 %x, ptr %memory
  %r = select i1 %test, i64 0, i64 %b
  ret i64 %r
}

define i64 @case_zero_on_an_edge(i64 %a, i64 %b, ptr %memory) {
entry:
  %less = icmp slt i64 %a, %b
  br i1 %less, label %store, label %join
store:
  store volatile i64 %a, ptr %memory
  br label %join
join:
  %x = phi i64 [ 0, %entry ], [ -1, %store ]
  %greater = icmp sgt i64 %a, %b
  %r = select i1 %greater, i64 %x, i64 %b
  ret i64 %r
}

define i64 @case_zero_in_a_carry_chain(i64 %a, i64 %b, ptr %memory) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %d = sub i128 %x, %y
  %n = sub i128 0, %d
  store i128 %n, ptr %memory
  %high = lshr i128 %d, 64
  %r = trunc i128 %high to i64
  ret i64 %r
}

; The zero does not survive the call, so it is made again where it is needed.
define i64 @case_rematerialised(i64 %a, i64 %b, ptr %memory) {
  %first = icmp ult i64 %a, %b
  %x = select i1 %first, i64 0, i64 %b
  %y = call i64 @hide(i64 %x)
  %second = icmp slt i64 %y, %a
  %r = select i1 %second, i64 0, i64 %y
  ret i64 %r
}

declare i64 @hide(i64)
