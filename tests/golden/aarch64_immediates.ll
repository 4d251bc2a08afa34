; ocellus: -O2 --emit asm --target aarch64
; A constant goes into its instruction if it fits, and otherwise takes the shortest sequence.

define i64 @arithmetic(i64 %x) {
  %a = add i64 %x, -4095
  %b = xor i64 %a, 6148914691236517205
  %c = add i64 %b, 8192
  %d = and i64 %c, 65280
  ret i64 %d
}

define i64 @one_half_word() {
  ret i64 20014547599360
}

define i64 @mostly_ones() {
  ret i64 -305397761
}

define i64 @pattern() {
  ret i64 71777214294589695
}

define i64 @nearly_a_pattern() {
  ret i64 71777214583275775
}

define i64 @four_half_words() {
  ret i64 1311768467463790321
}
