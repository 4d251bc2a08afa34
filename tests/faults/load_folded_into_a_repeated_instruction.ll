; A comparison is repeated when its flags are lost, and must not then read memory that has changed.

define i64 @case_across_a_store(i64 %a, i64 %b, ptr %memory) {
  %old = load i64, ptr %memory
  %test = icmp slt i64 %old, %a
  %x = select i1 %test, i64 %a, i64 %b
  %y = xor i64 %x, %b
  store i64 %y, ptr %memory
  %r = select i1 %test, i64 %y, i64 7
  ret i64 %r
}

define i64 @case_across_a_call(i64 %a, i64 %b, ptr %memory) {
  %old = load i64, ptr %memory
  %test = icmp ult i64 %old, %a
  %x = select i1 %test, i64 %a, i64 %b
  store i64 %x, ptr %memory
  %y = call i64 @hide(i64 %x)
  %r = select i1 %test, i64 %y, i64 7
  ret i64 %r
}

define i64 @case_overflow_across_a_call(i64 %a, i64 %b, ptr %memory) {
  %old = load i64, ptr %memory
  %both = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %a, i64 %old)
  %sum = extractvalue { i64, i1 } %both, 0
  %test = extractvalue { i64, i1 } %both, 1
  store i64 %sum, ptr %memory
  %y = call i64 @hide(i64 %b)
  %r = select i1 %test, i64 %y, i64 7
  ret i64 %r
}

declare i64 @hide(i64)
declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)
