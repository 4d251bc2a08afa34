; ocellus: --target x86_64
; Counts need no mask, constants no register, and two bytes one load.
; fires: x86_64.idioms.big_endian

; call: shift_by_rest(256, 60) = 16
define i64 @shift_by_rest(i64 %x, i64 %n) {
  %rest = sub i64 64, %n
  %r = lshr i64 %x, %rest
  ret i64 %r
}

; call: masked_count(1, 65) = 2
define i64 @masked_count(i64 %x, i32 %n) {
  %low = and i32 %n, 63
  %count = zext i32 %low to i64
  %r = shl i64 %x, %count
  ret i64 %r
}

; call: sign_in_place(0x180000000) = -2147483648
define i64 @sign_in_place(i64 %x) {
  %up = shl i64 %x, 32
  %r = ashr i64 %up, 32
  ret i64 %r
}

; call: below_power(0xffffffffff) = 1
; call: below_power(0x10000000000) = 0
define i1 @below_power(i64 %x) {
  %r = icmp ult i64 %x, 1099511627776
  ret i1 %r
}

; call: high_byte(0xfe) = 1
; call: high_byte(0x7e) = 0
define i1 @high_byte(i8 %x) {
  %r = icmp eq i8 %x, -2
  ret i1 %r
}

define i32 @big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  %second = load i8, ptr %q
  %high = zext i8 %first to i32
  %low = zext i8 %second to i32
  %placed = shl i32 %high, 8
  %r = or disjoint i32 %placed, %low
  ret i32 %r
}

@bytes = constant [2 x i8] c"\12\F4"

; call: read_bytes() = 0x12f4
define i32 @read_bytes() {
  %r = call i32 @big_endian(ptr @bytes)
  ret i32 %r
}
