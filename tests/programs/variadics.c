// Variadic functions as callers and as callees. The C library checks both against the real convention.

#include "digest.h"
#include <stdarg.h>

typedef struct { long whole; double part; } Mixed;
typedef struct { long words[5]; } Large;

OPAQUE void take(const char *kinds, va_list list) {
    for (; *kinds; kinds++) {
        if (*kinds == 'i') mix(va_arg(list, int));
        if (*kinds == 'l') mix(va_arg(list, long));
        if (*kinds == 'd') mix_float(va_arg(list, double));
        if (*kinds == 'L') mix(va_arg(list, Large).words[4]);
        if (*kinds == 'M') {
            Mixed mixed = va_arg(list, Mixed);
            mix(mixed.whole), mix_float(mixed.part);
        }
    }
}

OPAQUE void twice(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    take(kinds, list), take(kinds, copy);
    va_end(copy);
    va_end(list);
    report(kinds);
}

OPAQUE void after_the_stack(int a, int b, int c, int d, int e, int f, int g, double h, const char *format, ...) {
    va_list list;
    va_start(list, format);
    printf("%d %g: ", a + b + c + d + e + f + g, h);
    vprintf(format, list);
    va_end(list);
}

int main(void) {
    Mixed mixed = {7, 0.25};
    Large large = {{1, 2, 3, 4, 5}};
    twice("ilililil", -1, -2L, 3, 4L << 40, 5, 6L, -7, 8L);
    twice("dddddddddd", 1.0, 2.0, 3.0f, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0);
    twice("MLiMMMMdL", mixed, large, 3, mixed, mixed, mixed, mixed, 0.5, large);
    after_the_stack(1, 2, 3, 4, 5, 6, 7, 0.5, "%s %d %g %g\n", "text", -9, 1.5, 2.5);
    printf("%d %g %d %g %d %g %d %g %d %g %d %g %d %g %g %g %c\n", 1, .1, 2, .2, 3, .3, 4, .4, 5, .5, 6, .6, 7, .7, .8, .9, 'x');
}
