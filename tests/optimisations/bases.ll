; Shared constants, anchors and frame addresses, with more values live than there are saved registers.

@first = internal global i64 1
@second = internal global i32 2
@third = internal global [3 x i16] [i16 3, i16 4, i16 5]
@byte = internal global i8 6
@pointer = internal global ptr @hide

define i64 @case_near_constants(i64 %a, i64 %b, ptr %memory) {
entry:
  %x = xor i64 %a, 81985529216486895
  %less = icmp ult i64 %a, %b
  %y = select i1 %less, i64 81985529216486896, i64 81985529216486770
  store i64 81985529216491000, ptr %memory
  br i1 %less, label %call, label %exit
call:
  %z = call i64 @hide(i64 81985529216486897)
  br label %exit
exit:
  %w = phi i64 [ %z, %call ], [ 81985529216486890, %entry ]
  %xy = mul i64 %x, %y
  %r = add i64 %xy, %w
  ret i64 %r
}

define i64 @case_constants_that_wrap(i64 %a, i64 %b, ptr %memory) {
  %x = xor i64 %a, 9223372036854775800
  %y = and i64 %b, -9223372036854775803
  %narrow = trunc i64 %a to i32
  %z = xor i32 %narrow, 2147483635
  %w = mul i32 %z, -2147483643
  store i32 %w, ptr %memory
  %r = sub i64 %x, %y
  ret i64 %r
}

define i64 @case_anchor(i64 %a, i64 %b, ptr %memory) optsize {
  %x = load i64, ptr @first
  %y = load i32, ptr @second
  %z = load i16, ptr getelementptr (i16, ptr @third, i64 2)
  %target = load ptr, ptr @pointer, !invariant.load !0
  %sum = call i64 %target(i64 %a)
  store i64 %sum, ptr @first
  %narrow = trunc i64 %b to i32
  store i32 %narrow, ptr @second
  %old = load i8, ptr @byte
  %new = add i8 %old, 1
  store i8 %new, ptr @byte
  %half = trunc i32 %y to i16
  store i16 %half, ptr getelementptr (i16, ptr @third, i64 2)
  %odd = load i32, ptr getelementptr (i8, ptr @third, i64 1), align 1
  store i32 %odd, ptr %memory
  %wide = zext i16 %z to i64
  %count = zext i8 %new to i64
  %part = add i64 %x, %wide
  %r = mul i64 %part, %count
  ret i64 %r
}

define i64 @case_crowded(i64 %a, i64 %b, ptr %memory) {
entry:
  %frame = alloca [4 x i64], align 128
  %field = getelementptr i64, ptr %frame, i64 3
  store i64 %a, ptr %field
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %all = phi <12 x i64> [ zeroinitializer, %entry ], [ %turned, %loop ]
  %target = load ptr, ptr @pointer, !invariant.load !0
  %number = ptrtoint ptr %field to i64
  %hidden = call i64 %target(i64 %number)
  %same = inttoptr i64 %hidden to ptr
  %old = load i64, ptr %same
  %new = mul i64 %old, 6364136223846793005
  %misplaced = and i64 %hidden, 127
  %mixed = add i64 %new, %misplaced
  store i64 %mixed, ptr %field
  %again = load ptr, ptr @pointer, !invariant.load !0
  %other = call i64 %again(i64 %b)
  %lane = extractelement <12 x i64> %all, i32 0
  %part = xor i64 %lane, 6364136223846793013
  %sum = add i64 %part, %other
  %with = insertelement <12 x i64> %all, i64 %sum, i32 0
  %turned = shufflevector <12 x i64> %with, <12 x i64> poison,
      <12 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 0>
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, 15
  br i1 %done, label %exit, label %loop
exit:
  %last = extractelement <12 x i64> %turned, i32 10
  %kept = load i64, ptr %field
  %r = add i64 %last, %kept
  ret i64 %r
}

; The slot is readable only behind the test.
define i64 @case_guarded_invariant(i64 %a, i64 %b, ptr %memory) {
entry:
  %odd = trunc i64 %a to i1
  %table = select i1 %odd, ptr @pointer, ptr null
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %grown, %latch ]
  %absent = icmp eq ptr %table, null
  br i1 %absent, label %latch, label %call
call:
  %target = load ptr, ptr %table, !invariant.load !0
  %x = call i64 %target(i64 %b)
  %again = load ptr, ptr %table, !invariant.load !0
  %y = call i64 %again(i64 %x)
  br label %latch
latch:
  %step = phi i64 [ 1, %loop ], [ %y, %call ]
  %grown = add i64 %sum, %step
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %grown
}

declare i64 @hide(i64)

!0 = !{}
