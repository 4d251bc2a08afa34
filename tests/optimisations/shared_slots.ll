; Variables that share a slot only where their lifetimes allow it.

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; `%kept` is alive across the edge back, although its end comes before its start in the text.
define i64 @case_alive_around_a_loop(i64 %a, i64 %b, ptr %memory) {
entry:
  %kept = alloca i64
  %brief = alloca i64
  br label %top
top:
  %is_first = phi i1 [ true, %entry ], [ false, %again ]
  call void @llvm.lifetime.start.p0(ptr %brief)
  store volatile i64 %b, ptr %brief
  call void @llvm.lifetime.end.p0(ptr %brief)
  br i1 %is_first, label %again, label %done
done:
  %result = load volatile i64, ptr %kept
  call void @llvm.lifetime.end.p0(ptr %kept)
  ret i64 %result
again:
  call void @llvm.lifetime.start.p0(ptr %kept)
  store volatile i64 %a, ptr %kept
  br label %top
}

define i64 @case_alive_on_one_path(i64 %a, i64 %b, ptr %memory) {
entry:
  %kept = alloca i64
  %brief = alloca i64
  %keeps = icmp ult i64 %a, %b
  call void @llvm.lifetime.start.p0(ptr %kept)
  store volatile i64 %a, ptr %kept
  br i1 %keeps, label %join, label %drop
drop:
  call void @llvm.lifetime.end.p0(ptr %kept)
  br label %join
join:
  call void @llvm.lifetime.start.p0(ptr %brief)
  store volatile i64 %b, ptr %brief
  call void @llvm.lifetime.end.p0(ptr %brief)
  br i1 %keeps, label %read, label %other
read:
  %result = load volatile i64, ptr %kept
  ret i64 %result
other:
  ret i64 0
}

; One variable has no start, and the others share a slot, of which the second needs more alignment than the first.
define i64 @case_in_turn(i64 %a, i64 %b, ptr %memory) {
  %always = alloca i64
  %first = alloca [25 x i8], align 1
  %second = alloca i64, align 16
  %third = alloca i64
  store volatile i64 %a, ptr %always
  call void @llvm.lifetime.start.p0(ptr %first)
  store i64 %b, ptr %first, align 1
  %early = load i64, ptr %first, align 1
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @llvm.lifetime.start.p0(ptr %third)
  store volatile i64 3, ptr %second
  store volatile i64 5, ptr %third
  %late = load volatile i64, ptr %second
  %address = call i64 @hide(ptr %second)
  %misaligned = and i64 %address, 15
  store i64 %misaligned, ptr %memory
  %own = load volatile i64, ptr %always
  call void @llvm.lifetime.end.p0(ptr %always)
  %sum = add i64 %late, %early
  %result = xor i64 %sum, %own
  ret i64 %result
}

declare i64 @hide(ptr)
