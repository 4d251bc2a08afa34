; ocellus: -O2 --emit asm
; Dense cases with many targets go through a table.

define i32 @choose(i32 %x) {
  switch i32 %x, label %other [
    i32 3, label %a
    i32 4, label %b
    i32 5, label %c
    i32 6, label %d
    i32 8, label %e
    i32 9, label %a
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
other:
  ret i32 -1
}
