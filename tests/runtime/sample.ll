; A little of everything, for the tests and the fuzzers that break it.
%pair = type { i32, [2 x i16], ptr }
$shared = comdat any

@count = global i64 0, align 8
@own = internal thread_local global i32 5
@table = constant %pair { i32 1, [2 x i16] [i16 2, i16 3], ptr getelementptr (i8, ptr @count, i64 4) }
@text = private constant [3 x i8] c"hi\00"
@kind = external constant ptr
@other = alias i64, ptr @count
@picked = ifunc i32 (i32), ptr @pick
@llvm.used = appending global [1 x ptr] [ptr @text]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 9, ptr @pick, ptr null }]

declare i32 @personality(...)
declare i32 @risky(i64, ptr byval(%pair), double, ...)
declare i32 @llvm.eh.typeid.for(ptr)
declare i64 @llvm.fshl.i64(i64, i64, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal ptr @pick() {
  ret ptr @jump
}

define i32 @jump(i32 %x) {
  %y = musttail call i32 @picked(i32 %x)
  ret i32 %y
}

define linkonce_odr i32 @shared(i64 %n, double %f, i128 %w) #0 comdat personality ptr @personality !dbg !3 {
entry:
  %slot = alloca %pair, align 8
  %more = alloca i8, i64 %n, align 32
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %again ]
  %old = atomicrmw nand ptr @count, i64 %i seq_cst, align 8, !dbg !4
  %both = cmpxchg ptr %more, i64 %old, i64 %n acq_rel monotonic, align 8
  %done = extractvalue { i64, i1 } %both, 1
  %got = invoke i32 (i64, ptr, double, ...) @risky(i64 %old, ptr byval(%pair) %slot, double %f, i128 %w)
      to label %again unwind label %pad, !dbg !5
again:
  %next = call i64 @llvm.fshl.i64(i64 %i, i64 %n, i64 3)
  %field = getelementptr %pair, ptr %slot, i64 0, i32 1, i64 %i
  %half = load i16, ptr %field
  store atomic i32 %got, ptr @own release, align 4
  switch i16 %half, label %loop [ i16 1, label %loop.end i16 7, label %vector ]
loop.end:
  br i1 %done, label %exit, label %vector
vector:
  %lanes = load <4 x i32>, ptr %slot
  %turned = shufflevector <4 x i32> %lanes, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %lane = extractelement <4 x i32> %turned, i64 %n
  %real = fptosi double %f to i32
  %sum = sdiv i32 %lane, %real
  br label %exit
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @kind filter [1 x ptr] [ptr @kind]
  %selector = extractvalue { ptr, i32 } %caught, 1
  %wanted = call i32 @llvm.eh.typeid.for(ptr @kind)
  %matches = icmp eq i32 %selector, %wanted
  br i1 %matches, label %exit, label %onward
onward:
  resume { ptr, i32 } %caught
exit:
  %result = phi i32 [ %got, %loop.end ], [ %sum, %vector ], [ -1, %pad ]
  fence acquire
  ret i32 %result
}

attributes #0 = { sspstrong "probe-stack"="inline-asm" }

!llvm.dbg.cu = !{!1}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "sample.c", directory: "/")
!3 = distinct !DISubprogram(name: "shared", scope: !2, file: !2, line: 1, unit: !1)
!4 = !DILocation(line: 2, column: 3, scope: !3)
!5 = !DILocation(line: 4, column: 5, scope: !3, inlinedAt: !4)
