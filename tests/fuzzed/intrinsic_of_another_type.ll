declare fp128 @llvm.floor.f64(fp128)

define fp128 @f(fp128 %x) {
  %y = call fp128 @llvm.floor.f64(fp128 %x)
  ret fp128 %y
}
