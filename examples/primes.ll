; Prints the primes below 100.
;
;     cargo run --release -- run examples/primes.ll
;     cargo run --release -- compile examples/primes.ll --emit asm -o -

@first = private constant [2 x i8] c"2\00"
@later = private constant [4 x i8] c" %u\00"

declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)

; Tries the odd divisors of an odd number, up to its square root.
define internal i1 @is_prime(i32 %number) {
entry:
  br label %next

next:
  %divisor = phi i32 [ 3, %entry ], [ %following, %try ]
  %square = mul i32 %divisor, %divisor
  %exhausted = icmp ugt i32 %square, %number
  br i1 %exhausted, label %prime, label %try

try:
  %remainder = urem i32 %number, %divisor
  %divides = icmp eq i32 %remainder, 0
  %following = add i32 %divisor, 2
  br i1 %divides, label %composite, label %next

prime:
  ret i1 true

composite:
  ret i1 false
}

define i32 @main() {
entry:
  call i32 (ptr, ...) @printf(ptr @first)
  br label %test

test:
  %number = phi i32 [ 3, %entry ], [ %following, %advance ]
  %found = call i1 @is_prime(i32 %number)
  br i1 %found, label %print, label %advance

print:
  call i32 (ptr, ...) @printf(ptr @later, i32 %number)
  br label %advance

advance:
  %following = add i32 %number, 2
  %more = icmp ult i32 %following, 100
  br i1 %more, label %test, label %done

done:
  call i32 @putchar(i32 10)
  ret i32 0
}
