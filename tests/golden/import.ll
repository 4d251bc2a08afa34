; ocellus: --stop-after import
; Phis become block parameters, and an aggregate becomes its scalars.

@limits = constant { i16, ptr } { i16 258, ptr @ordered }

define { i32, i32 } @ordered(i32 %a, i32 %b) {
entry:
  %sorted = icmp sle i32 %a, %b
  br i1 %sorted, label %join, label %swap
swap:
  br label %join
join:
  %low = phi i32 [ %a, %entry ], [ %b, %swap ]
  %high = phi i32 [ %b, %entry ], [ %a, %swap ]
  %half = insertvalue { i32, i32 } poison, i32 %low, 0
  %pair = insertvalue { i32, i32 } %half, i32 %high, 1
  ret { i32, i32 } %pair
}
