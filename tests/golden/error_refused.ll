; ocellus: -O2

@counter = thread_local global i32 0
