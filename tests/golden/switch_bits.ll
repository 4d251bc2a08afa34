; ocellus: -O2 --emit asm
; Cases that fit in a word and share a target become one bit test.

define i32 @choose(i32 %x) {
  switch i32 %x, label %other [
    i32 9, label %space
    i32 10, label %space
    i32 13, label %space
    i32 32, label %space
    i32 44, label %space
  ]
space:
  ret i32 10
other:
  ret i32 -1
}
