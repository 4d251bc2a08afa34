; ocellus: --stop-after import
; A freeze takes the promises off what it is computed from, so that no rule relies on poison behind it.

define i64 @frozen_index(i32 %x, i32 %y) {
  %sum = add nsw i32 %x, 1
  %wide = sext i32 %sum to i64
  %frozen = freeze i64 %wide
  %other = add nsw i32 %y, 1
  %kept = sext i32 %other to i64
  %result = add i64 %frozen, %kept
  ret i64 %result
}
