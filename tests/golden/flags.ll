; ocellus: -O2 --emit asm
; A comparison goes straight into its branch, and is left out where arithmetic has set the flags.

define void @count_down(ptr %cell, i32 %count) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  store volatile i32 %left, ptr %cell
  %next = add i32 %left, -1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i64 @difference_or(i64 %a, i64 %b, i64 %otherwise) {
  %difference = sub i64 %a, %b
  %below = icmp ult i64 %a, %b
  %result = select i1 %below, i64 %otherwise, i64 %difference
  ret i64 %result
}

; The subtraction may overflow, so its flags do not say whether the result is positive.
define i32 @positive_difference_or(i32 %a, i32 %b, i32 %otherwise) {
  %difference = sub i32 %a, %b
  %positive = icmp sgt i32 %difference, 0
  %result = select i1 %positive, i32 %difference, i32 %otherwise
  ret i32 %result
}
