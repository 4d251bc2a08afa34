; ocellus: --emit asm --target x86_64

@hot = hidden global ptr null
@near = hidden global ptr null
@nearer = hidden global ptr null
@nearest = hidden global ptr null
@fixed = external hidden constant ptr

define void @shares_the_content() {
  %t1 = load ptr, ptr @hot, !cell.patchable !0
  call void %t1()
  %t2 = load ptr, ptr @hot, !cell.patchable !0
  call void %t2()
  %t3 = load ptr, ptr @hot, !cell.patchable !0
  call void %t3()
  %t4 = load ptr, ptr @hot, !cell.patchable !0
  call void %t4()
  %t5 = load ptr, ptr @hot, !cell.patchable !0
  call void %t5()
  %t6 = load ptr, ptr @hot, !cell.patchable !0
  call void %t6()
  ret void
}

define void @shares_an_anchor() optsize {
  %a1 = load ptr, ptr @near, !cell.patchable !0
  call void %a1()
  %a2 = load ptr, ptr @near, !cell.patchable !0
  call void %a2()
  %b1 = load ptr, ptr @nearer, !cell.patchable !0
  call void %b1()
  %b2 = load ptr, ptr @nearer, !cell.patchable !0
  call void %b2()
  %c1 = load ptr, ptr @nearest, !cell.patchable !0
  call void %c1()
  %c2 = load ptr, ptr @nearest, !cell.patchable !0
  call void %c2()
  ret void
}

define void @a_fence_ends_the_epoch() {
  %a1 = load ptr, ptr @hot, !cell.patchable !0
  call void %a1()
  %a2 = load ptr, ptr @hot, !cell.patchable !0
  call void %a2()
  fence acquire
  %b1 = load ptr, ptr @hot, !cell.patchable !0
  call void %b1()
  %b2 = load ptr, ptr @hot, !cell.patchable !0
  call void %b2()
  ret void
}

define void @only_the_invariant_cell_leaves_the_loop() {
entry:
  br label %loop
loop:
  %a1 = load ptr, ptr @hot, !cell.patchable !0
  call void %a1()
  %more = load ptr, ptr @fixed
  %again = call i1 %more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @a_pinned_call_is_never_a_jump() {
  %t1 = load ptr, ptr @hot, !cell.pinned !0
  call void %t1()
  %t2 = load ptr, ptr @hot, !cell.pinned !0
  call void %t2()
  %t3 = load ptr, ptr @hot, !cell.pinned !0
  call void %t3()
  %last = load ptr, ptr @hot, !cell.pinned !0
  tail call void %last()
  ret void
}

define void @volatile_loads_stay() {
  %t1 = load volatile ptr, ptr @hot, !cell.patchable !0
  call void %t1()
  %t2 = load volatile ptr, ptr @hot, !cell.patchable !0
  call void %t2()
  %t3 = load volatile ptr, ptr @hot, !cell.patchable !0
  call void %t3()
  %t4 = load volatile ptr, ptr @hot, !cell.patchable !0
  call void %t4()
  %t5 = load volatile ptr, ptr @hot, !cell.patchable !0
  call void %t5()
  ret void
}

define void @through_the_got() {
  call void @eager()
  call void @eager()
  call void @eager()
  call void @eager()
  call void @eager()
  call void @lazy()
  tail call void @once()
  ret void
}

declare void @eager() nonlazybind
declare void @once() nonlazybind
declare void @lazy()

!0 = !{}
