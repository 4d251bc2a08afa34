; ocellus: --target x86_64
; A shuffle that starts with its second vector takes one instruction too. clang turns these round itself.

define <16 x i8> @low_bytes(<16 x i8> %x, <16 x i8> %y) {
  %r = shufflevector <16 x i8> %x, <16 x i8> %y,
    <16 x i32> <i32 16, i32 0, i32 17, i32 1, i32 18, i32 2, i32 19, i32 3,
      i32 20, i32 4, i32 21, i32 5, i32 22, i32 6, i32 23, i32 7>
  ret <16 x i8> %r
}

define <16 x i8> @high_bytes(<16 x i8> %x, <16 x i8> %y) {
  %r = shufflevector <16 x i8> %x, <16 x i8> %y,
    <16 x i32> <i32 24, i32 8, i32 25, i32 9, i32 26, i32 10, i32 27, i32 11,
      i32 28, i32 12, i32 29, i32 13, i32 30, i32 14, i32 31, i32 15>
  ret <16 x i8> %r
}

define <8 x i16> @low_words(<8 x i16> %x, <8 x i16> %y) {
  %r = shufflevector <8 x i16> %x, <8 x i16> %y,
    <8 x i32> <i32 8, i32 0, i32 9, i32 1, i32 10, i32 2, i32 11, i32 3>
  ret <8 x i16> %r
}

define <8 x i16> @high_words(<8 x i16> %x, <8 x i16> %y) {
  %r = shufflevector <8 x i16> %x, <8 x i16> %y,
    <8 x i32> <i32 12, i32 4, i32 13, i32 5, i32 14, i32 6, i32 15, i32 7>
  ret <8 x i16> %r
}

define <4 x i32> @low_doubles(<4 x i32> %x, <4 x i32> %y) {
  %r = shufflevector <4 x i32> %x, <4 x i32> %y,
    <4 x i32> <i32 4, i32 0, i32 5, i32 1>
  ret <4 x i32> %r
}

define <4 x i32> @high_doubles(<4 x i32> %x, <4 x i32> %y) {
  %r = shufflevector <4 x i32> %x, <4 x i32> %y,
    <4 x i32> <i32 6, i32 2, i32 7, i32 3>
  ret <4 x i32> %r
}

define <2 x i64> @low_halves(<2 x i64> %x, <2 x i64> %y) {
  %r = shufflevector <2 x i64> %x, <2 x i64> %y,
    <2 x i32> <i32 2, i32 0>
  ret <2 x i64> %r
}

define <4 x i32> @first_lane(<4 x i32> %x, <4 x i32> %y) {
  %r = shufflevector <4 x i32> %x, <4 x i32> %y,
    <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  ret <4 x i32> %r
}

define <8 x i16> @window(<8 x i16> %x, <8 x i16> %y) {
  %r = shufflevector <8 x i16> %x, <8 x i16> %y,
    <8 x i32> <i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0>
  ret <8 x i16> %r
}
