; More values cross each call than there are callee-saved registers. The 32-bit ones may take over the slots of the
; 64-bit ones, whose top halves are not zero.

define i64 @case_reused_slots(i64 %a, i64 %b, ptr %memory) {
  %wide0 = load volatile i64, ptr %memory
  %wide1 = load volatile i64, ptr %memory
  %wide2 = load volatile i64, ptr %memory
  %wide3 = load volatile i64, ptr %memory
  %wide4 = load volatile i64, ptr %memory
  %wide5 = load volatile i64, ptr %memory
  %wide6 = load volatile i64, ptr %memory
  %wide7 = load volatile i64, ptr %memory
  %wide8 = load volatile i64, ptr %memory
  %wide9 = load volatile i64, ptr %memory
  %wide10 = load volatile i64, ptr %memory
  %wide11 = load volatile i64, ptr %memory
  %wide12 = load volatile i64, ptr %memory
  %c = call i64 @hide(i64 %a)
  store volatile i64 %wide0, ptr %memory
  store volatile i64 %wide1, ptr %memory
  store volatile i64 %wide2, ptr %memory
  store volatile i64 %wide3, ptr %memory
  store volatile i64 %wide4, ptr %memory
  store volatile i64 %wide5, ptr %memory
  store volatile i64 %wide6, ptr %memory
  store volatile i64 %wide7, ptr %memory
  store volatile i64 %wide8, ptr %memory
  store volatile i64 %wide9, ptr %memory
  store volatile i64 %wide10, ptr %memory
  store volatile i64 %wide11, ptr %memory
  store volatile i64 %wide12, ptr %memory
  %x = trunc i64 %c to i32
  %narrow0 = load volatile i32, ptr %memory
  %sum0 = add i32 %narrow0, %x
  store volatile i32 %sum0, ptr %memory
  %narrow1 = load volatile i32, ptr %memory
  %sum1 = add i32 %narrow1, %x
  store volatile i32 %sum1, ptr %memory
  %narrow2 = load volatile i32, ptr %memory
  %sum2 = add i32 %narrow2, %x
  store volatile i32 %sum2, ptr %memory
  %narrow3 = load volatile i32, ptr %memory
  %sum3 = add i32 %narrow3, %x
  store volatile i32 %sum3, ptr %memory
  %narrow4 = load volatile i32, ptr %memory
  %sum4 = add i32 %narrow4, %x
  store volatile i32 %sum4, ptr %memory
  %narrow5 = load volatile i32, ptr %memory
  %sum5 = add i32 %narrow5, %x
  store volatile i32 %sum5, ptr %memory
  %narrow6 = load volatile i32, ptr %memory
  %sum6 = add i32 %narrow6, %x
  store volatile i32 %sum6, ptr %memory
  %narrow7 = load volatile i32, ptr %memory
  %sum7 = add i32 %narrow7, %x
  store volatile i32 %sum7, ptr %memory
  %narrow8 = load volatile i32, ptr %memory
  %sum8 = add i32 %narrow8, %x
  store volatile i32 %sum8, ptr %memory
  %narrow9 = load volatile i32, ptr %memory
  %sum9 = add i32 %narrow9, %x
  store volatile i32 %sum9, ptr %memory
  %narrow10 = load volatile i32, ptr %memory
  %sum10 = add i32 %narrow10, %x
  store volatile i32 %sum10, ptr %memory
  %narrow11 = load volatile i32, ptr %memory
  %sum11 = add i32 %narrow11, %x
  store volatile i32 %sum11, ptr %memory
  %narrow12 = load volatile i32, ptr %memory
  %sum12 = add i32 %narrow12, %x
  store volatile i32 %sum12, ptr %memory
  %r0 = call i64 @hide(i64 %b)
  %long0 = zext i32 %sum0 to i64
  %r1 = add i64 %r0, %long0
  %long1 = zext i32 %sum1 to i64
  %r2 = add i64 %r1, %long1
  %long2 = zext i32 %sum2 to i64
  %r3 = add i64 %r2, %long2
  %long3 = zext i32 %sum3 to i64
  %r4 = add i64 %r3, %long3
  %long4 = zext i32 %sum4 to i64
  %r5 = add i64 %r4, %long4
  %long5 = zext i32 %sum5 to i64
  %r6 = add i64 %r5, %long5
  %long6 = zext i32 %sum6 to i64
  %r7 = add i64 %r6, %long6
  %long7 = zext i32 %sum7 to i64
  %r8 = add i64 %r7, %long7
  %long8 = zext i32 %sum8 to i64
  %r9 = add i64 %r8, %long8
  %long9 = zext i32 %sum9 to i64
  %r10 = add i64 %r9, %long9
  %long10 = zext i32 %sum10 to i64
  %r11 = add i64 %r10, %long10
  %long11 = zext i32 %sum11 to i64
  %r12 = add i64 %r11, %long11
  %long12 = zext i32 %sum12 to i64
  %r13 = add i64 %r12, %long12
  ret i64 %r13
}

declare i64 @hide(i64)
