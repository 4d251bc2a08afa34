; ocellus: -O2 --emit asm
; Sparse cases become a tree of comparisons.

define i32 @choose(i32 %x) {
  switch i32 %x, label %other [
    i32 -500, label %a
    i32 1, label %b
    i32 100, label %c
    i32 2000, label %d
    i32 30000, label %e
    i32 400000, label %f
  ]
a:
  ret i32 10
b:
  ret i32 20
c:
  ret i32 30
d:
  ret i32 40
e:
  ret i32 50
f:
  ret i32 60
other:
  ret i32 -1
}
