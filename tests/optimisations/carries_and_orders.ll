; Truth values that are added from the carry flag, and switches on a three-way comparison.

define i64 @case_carries(i64 %a, i64 %b, ptr %memory) {
  %x = trunc i64 %a to i32
  %y = trunc i64 %b to i32
  %below = icmp ult i64 %a, %b
  %above = icmp ugt i32 %x, %y
  %at_least = icmp uge i32 %x, %y
  %at_most = icmp ule i64 %a, %b
  %one = zext i1 %below to i64
  %two = zext i1 %above to i32
  %three = zext i1 %at_least to i64
  %four = zext i1 %at_most to i32
  %first = add i64 %a, %one
  %second = sub i32 %y, %two
  store i32 %second, ptr %memory
  %third = sub i64 %first, %three
  %fourth = add i32 %x, %four
  %at = getelementptr i8, ptr %memory, i64 12
  store i32 %fourth, ptr %at
  %chosen = select i1 %below, i64 %third, i64 %b
  ret i64 %chosen
}

define i64 @case_orders(i64 %a, i64 %b, ptr %memory) {
entry:
  %unsigned = call i8 @llvm.ucmp.i8.i64(i64 %a, i64 %b)
  switch i8 %unsigned, label %above [ i8 -1, label %below  i8 0, label %same ]
below:
  %signed = call i8 @llvm.scmp.i8.i64(i64 %a, i64 %b)
  switch i8 %signed, label %same [ i8 1, label %above  i8 -1, label %last ]
same:
  ret i64 3
above:
  ret i64 %a
last:
  ret i64 %b
}

define i64 @case_array_in_a_structure(i64 %a, i64 %b, ptr %memory) {
  %index = and i64 %a, 7
  %array = getelementptr i8, ptr %memory, i64 20
  %at = getelementptr i32, ptr %array, i64 %index
  %element = load i32, ptr %at
  %r = zext i32 %element to i64
  ret i64 %r
}

declare i8 @llvm.ucmp.i8.i64(i64, i64)
declare i8 @llvm.scmp.i8.i64(i64, i64)
