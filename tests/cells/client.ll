; Calls through the cells of runtime.c. The test puts the target's register in place of REGISTER.

@cell_double = hidden global ptr null
@cell_negate = hidden global ptr null
@cell_version = hidden global ptr null
@cell_pinned = hidden global ptr null
@cell_marked = hidden global ptr null, !cell.patchable !0
@cell_other = hidden global ptr null, !cell.patchable !0

; A shared target is the thunk for all six calls, and each must bring the cell's address again.
define i64 @repeated(i64 %x) {
  %xtarget1 = load ptr, ptr @cell_double, !cell.patchable !0
  %x1 = call i64 %xtarget1(i64 %x)
  %xtarget2 = load ptr, ptr @cell_double, !cell.patchable !0
  %x2 = call i64 %xtarget2(i64 %x1)
  %xtarget3 = load ptr, ptr @cell_double, !cell.patchable !0
  %x3 = call i64 %xtarget3(i64 %x2)
  %xtarget4 = load ptr, ptr @cell_double, !cell.patchable !0
  %x4 = call i64 %xtarget4(i64 %x3)
  %xtarget5 = load ptr, ptr @cell_double, !cell.patchable !0
  %x5 = call i64 %xtarget5(i64 %x4)
  %xtarget6 = load ptr, ptr @cell_double, !cell.patchable !0
  %x6 = call i64 %xtarget6(i64 %x5)
  ret i64 %x6
}

; The load before the loop must not serve the calls in it.
define i64 @looped(i64 %rounds) {
entry:
  %target = load ptr, ptr @cell_version, !cell.patchable !0
  %first = call i64 %target(i64 0)
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i64 [ %first, %entry ], [ %x1, %loop ]
  %xtarget1 = load ptr, ptr @cell_version, !cell.patchable !0
  %x1 = call i64 %xtarget1(i64 %x)
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, %rounds
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %x1
}

define i64 @chosen(i64 %x) {
  %odd = trunc i64 %x to i1
  %double = load ptr, ptr @cell_double, !cell.patchable !0
  %negate = load ptr, ptr @cell_negate, !cell.patchable !0
  %target = select i1 %odd, ptr %double, ptr %negate
  %y = call i64 %target(i64 %x)
  ret i64 %y
}

define i64 @joined(i64 %which) {
entry:
  switch i64 %which, label %call [ i64 0, label %double  i64 1, label %negate ]
double:
  %from_double = load ptr, ptr @cell_double, !cell.patchable !0
  br label %call
negate:
  %from_negate = load ptr, ptr @cell_negate, !cell.patchable !0
  br label %call
call:
  %target = phi ptr [ %from_double, %double ], [ %from_negate, %negate ], [ @doubled, %entry ]
  %y = call i64 %target(i64 5)
  ret i64 %y
}

define i64 @last(i64 %x) {
  %target = load ptr, ptr @cell_double, !cell.patchable !0
  %y = tail call i64 %target(i64 %x)
  ret i64 %y
}

define i64 @stored(i64 %x) {
  %xtarget1 = load ptr, ptr @cell_double, !cell.patchable !0
  %x1 = call i64 %xtarget1(i64 %x)
  %xtarget2 = load ptr, ptr @cell_double, !cell.patchable !0
  %x2 = call i64 %xtarget2(i64 %x1)
  %xtarget3 = load ptr, ptr @cell_double, !cell.patchable !0
  %x3 = call i64 %xtarget3(i64 %x2)
  %xtarget4 = load ptr, ptr @cell_double, !cell.patchable !0
  %x4 = call i64 %xtarget4(i64 %x3)
  store ptr @negated, ptr @cell_double
  %ytarget1 = load ptr, ptr @cell_double, !cell.patchable !0
  %y1 = call i64 %ytarget1(i64 %x4)
  %ytarget2 = load ptr, ptr @cell_double, !cell.patchable !0
  %y2 = call i64 %ytarget2(i64 %y1)
  %ytarget3 = load ptr, ptr @cell_double, !cell.patchable !0
  %y3 = call i64 %ytarget3(i64 %y2)
  ret i64 %y3
}

; The optimiser merges the two arms into one load from a choice of addresses.
define i64 @marked(i64 %x) {
entry:
  %odd = trunc i64 %x to i1
  br i1 %odd, label %one, label %other
one:
  %atarget1 = load ptr, ptr @cell_marked
  %a1 = call i64 %atarget1(i64 %x)
  br label %exit
other:
  %btarget1 = load ptr, ptr @cell_other
  %b1 = call i64 %btarget1(i64 %x)
  br label %exit
exit:
  %y = phi i64 [ %a1, %one ], [ %b1, %other ]
  %ytarget1 = load ptr, ptr @cell_marked
  %y1 = call i64 %ytarget1(i64 %y)
  %ytarget2 = load ptr, ptr @cell_marked
  %y2 = call i64 %ytarget2(i64 %y1)
  ret i64 %y2
}

define i64 @pinned(i64 %x) {
  %xtarget1 = load ptr, ptr @cell_pinned, !cell.pinned !0
  %x1 = call i64 %xtarget1(i64 %x)
  %xtarget2 = load ptr, ptr @cell_pinned, !cell.pinned !0
  %x2 = call i64 %xtarget2(i64 %x1)
  %xtarget3 = load ptr, ptr @cell_pinned, !cell.pinned !0
  %x3 = call i64 %xtarget3(i64 %x2)
  %xtarget4 = load ptr, ptr @cell_pinned, !cell.pinned !0
  %x4 = call i64 %xtarget4(i64 %x3)
  %xtarget5 = load ptr, ptr @cell_pinned, !cell.pinned !0
  %x5 = call i64 %xtarget5(i64 %x4)
  ret i64 %x5
}

declare i64 @doubled(i64)
declare i64 @negated(i64)

!0 = !{!"REGISTER"}
