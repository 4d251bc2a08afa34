@x = global i8 "a
"