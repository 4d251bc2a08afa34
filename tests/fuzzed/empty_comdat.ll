$"" = comdat any
@x = global i8 0, comdat($"")
