; ocellus: --stop-after saturate
; The product goes round the loop for nothing once its only other use has turned out to be constant.

define i32 @count(i32 %limit, i32 %factor) {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %power = phi i32 [ %factor, %entry ], [ %product, %loop ]
  %product = mul i32 %power, %factor
  %next = add i32 %index, 1
  %goes_on = icmp ult i32 %next, %limit
  br i1 %goes_on, label %loop, label %done
done:
  %zero = sub i32 %product, %product
  %result = add i32 %zero, %next
  ret i32 %result
}
