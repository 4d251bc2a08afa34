; The number below 10,000 whose Collatz sequence is the longest, its steps, and the twentieth Fibonacci number.

(define (steps n)
  (set count 0)
  (while (< 1 n)
    (set n (if (% n 2) (+ (* 3 n) 1) (/ n 2)))
    (set count (+ count 1)))
  count)

(define (difference x y) (- x y))

(define (fibonacci n)
  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (difference n 2)))))

(define (main)
  (set best 1)
  (set n 1)
  (while (< n 10000)
    (if (< (steps best) (steps n)) (set best n) 0)
    (set n (+ n 1)))
  (print best)
  (print (steps best))
  (print (fibonacci 20)))
