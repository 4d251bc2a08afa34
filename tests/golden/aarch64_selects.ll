; ocellus: -O2 --emit asm --target aarch64
; A select can increment, invert or negate one of its choices.

define i64 @incremented(i64 %a, i64 %b, i64 %c) {
  %test = icmp slt i64 %a, %b
  %other = add i64 %c, 1
  %r = select i1 %test, i64 %a, i64 %other
  ret i64 %r
}

define i64 @inverted(i64 %a, i64 %b, i64 %c) {
  %test = icmp slt i64 %a, %b
  %other = xor i64 %c, -1
  %r = select i1 %test, i64 %a, i64 %other
  ret i64 %r
}

define i64 @negated(i64 %a, i64 %b, i64 %c) {
  %test = icmp slt i64 %a, %b
  %other = sub i64 0, %c
  %r = select i1 %test, i64 %a, i64 %other
  ret i64 %r
}

define i32 @truth(i32 %a, i32 %b) {
  %test = icmp ult i32 %a, %b
  %r = zext i1 %test to i32
  ret i32 %r
}

define i32 @mask(i32 %a, i32 %b) {
  %test = icmp eq i32 %a, %b
  %r = sext i1 %test to i32
  ret i32 %r
}
