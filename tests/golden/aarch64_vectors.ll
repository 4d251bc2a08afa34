; ocellus: -O2 --emit asm --target aarch64
; Vectors take whole registers: a short one is widened, a long one is split, and a mask keeps its comparison's lanes.

define void @widened(ptr %p, i32 %n) {
  %x = load <4 x i8>, ptr %p
  %wide = zext <4 x i8> %x to <4 x i32>
  %one = insertelement <4 x i32> poison, i32 %n, i32 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %sum = add <4 x i32> %wide, %all
  store <4 x i32> %sum, ptr %p
  ret void
}

define i64 @split(ptr %p) {
  %x = load <4 x i64>, ptr %p
  %sum = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %x)
  ret i64 %sum
}

define i16 @matches(<16 x i8> %x) {
  %equal = icmp eq <16 x i8> %x, splat (i8 47)
  %bits = bitcast <16 x i1> %equal to i16
  ret i16 %bits
}

define <4 x float> @built(float %a, float %b, float %c, float %d) {
  %1 = insertelement <4 x float> poison, float %a, i32 0
  %2 = insertelement <4 x float> %1, float %b, i32 1
  %3 = insertelement <4 x float> %2, float %c, i32 2
  %4 = insertelement <4 x float> %3, float %d, i32 3
  ret <4 x float> %4
}

define <2 x ptr> @swapped(<2 x ptr> %x) {
  %y = shufflevector <2 x ptr> %x, <2 x ptr> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x ptr> %y
}

declare i64 @llvm.vector.reduce.add.v4i64(<4 x i64>)
