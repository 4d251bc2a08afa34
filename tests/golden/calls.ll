; ocellus: -O2 --emit asm
; Stack arguments, extended arguments, the count of float registers for a variadic callee, and tail calls.

declare i64 @seven(i64, i64, i64, i64, i64, i8 signext, i64)
declare void @variadic(i32, ...)
declare i32 @pair(i32, i32)

define i64 @on_the_stack(i64 %x, i8 %small) {
  %result = call i64 @seven(i64 %x, i64 1, i64 2, i64 3, i64 4, i8 signext %small, i64 %x)
  %sum = add i64 %result, %x
  ret i64 %sum
}

define void @with_a_float(double %x) {
  call void (i32, ...) @variadic(i32 1, double %x)
  ret void
}

define i32 @swapped_tail(i32 %a, i32 %b) {
  %result = tail call i32 @pair(i32 %b, i32 %a)
  ret i32 %result
}

define void @indirect_tail(ptr %callee) {
  tail call void %callee(i32 0)
  ret void
}
