; ocellus: -O0 --emit asm
; Without the optional stages, nothing is simplified.

define i32 @redundant(i32 %x) {
  %local = alloca i32
  store i32 %x, ptr %local
  %loaded = load i32, ptr %local
  %same = or i32 %loaded, %loaded
  %tenth = udiv i32 %same, 10
  ret i32 %tenth
}
