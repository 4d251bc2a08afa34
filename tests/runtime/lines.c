// Prints the addresses of three calls, each of which stands at the line that it names.

#include <stdio.h>

__attribute__((noinline)) static void here(void) { printf("%p\n", (char *)__builtin_return_address(0) - 1); }

__attribute__((always_inline)) static inline void inner(void) {
#line 100 "elsewhere.h"
    here();
}

#line 200 "lines.c"
__attribute__((always_inline)) static inline void outer(void) { inner(); }

int main(int count, char **arguments) {
#line 300
    here();
    for (int i = 0; i < count; i++)
#line 400
        outer();
#line 500
    here();
}
