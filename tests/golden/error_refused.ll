; ocellus: -O2

define i32 @next(ptr %list) {
  %next = va_arg ptr %list, i32
  ret i32 %next
}
