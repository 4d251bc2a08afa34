; Products of vectors whose lanes fit 16 bits.

define i64 @case_products(i64 %a, i64 %b, ptr %memory) {
  %words = insertelement <2 x i64> zeroinitializer, i64 %a, i64 1
  %both = insertelement <2 x i64> %words, i64 %b, i64 0
  %shorts = bitcast <2 x i64> %both to <8 x i16>
  %signed = sext <8 x i16> %shorts to <8 x i32>
  %stored = load <8 x i32>, ptr %memory, align 1
  %small = and <8 x i32> %stored,
    <i32 32767, i32 32767, i32 32767, i32 32767, i32 32767, i32 32767, i32 32767, i32 32767>
  %top = lshr <8 x i32> %stored, <i32 17, i32 17, i32 17, i32 17, i32 17, i32 17, i32 17, i32 17>
  %mixed = mul <8 x i32> %signed, %small
  %unsigned = mul <8 x i32> %top, %small
  store <8 x i32> %mixed, ptr %memory, align 1
  %rest = getelementptr i8, ptr %memory, i64 32
  store <8 x i32> %unsigned, ptr %rest, align 1
  ret i64 0
}
