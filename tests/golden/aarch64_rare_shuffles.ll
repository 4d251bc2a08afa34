; ocellus: --target aarch64
; Reversals within lanes, and a window that starts in the second vector, take one instruction each.

define <16 x i8> @bytes_of_doubles(<16 x i8> %x, <16 x i8> %y) {
  %r = shufflevector <16 x i8> %x, <16 x i8> poison,
    <16 x i32> <i32 3, i32 2, i32 1, i32 0, i32 7, i32 6, i32 5, i32 4,
      i32 11, i32 10, i32 9, i32 8, i32 15, i32 14, i32 13, i32 12>
  ret <16 x i8> %r
}

define <16 x i8> @bytes_of_halves(<16 x i8> %x, <16 x i8> %y) {
  %r = shufflevector <16 x i8> %x, <16 x i8> poison,
    <16 x i32> <i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0,
      i32 15, i32 14, i32 13, i32 12, i32 11, i32 10, i32 9, i32 8>
  ret <16 x i8> %r
}

define <8 x i16> @words_of_halves(<8 x i16> %x, <8 x i16> %y) {
  %r = shufflevector <8 x i16> %x, <8 x i16> poison,
    <8 x i32> <i32 3, i32 2, i32 1, i32 0, i32 7, i32 6, i32 5, i32 4>
  ret <8 x i16> %r
}

define <8 x i16> @window(<8 x i16> %x, <8 x i16> %y) {
  %r = shufflevector <8 x i16> %x, <8 x i16> %y,
    <8 x i32> <i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0>
  ret <8 x i16> %r
}
