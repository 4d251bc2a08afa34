; ocellus: -O2 --emit asm
; Variables that are alive in turn have one slot. Beside a frame pointer, the busiest slots lie nearest to it.

declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define void @in_turn() "frame-pointer"="all" {
  %first = alloca [1000 x i8]
  %second = alloca [800 x i8]
  %busy = alloca i64
  %aligned = alloca i8, align 64
  call void @llvm.lifetime.start.p0(ptr %aligned)
  store i64 0, ptr %busy
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @use(ptr %busy)
  ret void
}

; An argument is alive from the start, and a marker on a choice of variables could be that of either.
define void @argument(ptr byval(i64) %passed) {
  %own = alloca i64
  call void @llvm.lifetime.start.p0(ptr %own)
  call void @use(ptr %own)
  call void @llvm.lifetime.end.p0(ptr %own)
  call void @use(ptr %passed)
  call void @llvm.lifetime.start.p0(ptr %passed)
  ret void
}

define void @chosen(i1 %test) {
  %first = alloca i64
  %second = alloca i64
  %either = select i1 %test, ptr %first, ptr %second
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @llvm.lifetime.start.p0(ptr %either)
  call void @use(ptr %second)
  ret void
}
