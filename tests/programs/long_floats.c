// `long double`, `_Float16` and vectors of unusual sizes, as they cross calls.

#include <complex.h>
#include <math.h>
#include <stdarg.h>

#include "digest.h"

typedef u8 bytes __attribute__((vector_size(4)));
typedef i16 shorts __attribute__((vector_size(4)));
typedef i64 one __attribute__((vector_size(8)));
typedef i32 many __attribute__((vector_size(64)));

static void mix_long(long double value) {
    mix_float(value);
    mix_float(value - (double)value);
}

OPAQUE long double sum(int count, ...) {
    va_list list;
    long double total = 0;
    va_start(list, count);
    while (count--) total += va_arg(list, long double) * va_arg(list, int);
    va_end(list);
    return total;
}

OPAQUE long double _Complex turn(long double _Complex z) { return z * z + 1; }
OPAQUE long double noted(long double x) { return mix_long(x), x; }
OPAQUE long double passed_on(long double x) { return noted(x / 3); }
OPAQUE _Float16 halves(_Float16 x, double y, _Float16 z) { return x * (_Float16)y - z; }
OPAQUE bytes short_vectors(bytes x, shorts y, one z) { return x + (bytes)(y >> 1) + (u8)z[0]; }
OPAQUE many long_vector(many x, i32 y) { return x * y + 1; }

int main(void) {
    EACH_EDGE(index) {
        long double x = (i64)edge(index, 64) / 7.0L;
        mix_long(sum(3, x, 2, 0.1L, index, (long double)(u64)edge(index, 64), -1));
        long double _Complex z = turn(x + 0.3L * I);
        mix_long(creall(z));
        mix_long(cimagl(z));
        // An unused result must leave the x87 stack too.
        passed_on(x);
        long double whole;
        mix_long(modfl(x, &whole) + floorl(x) + __builtin_powil(x, 3) + lroundl(x) + sqrtl(fabsl(x)));
        mix_long(whole);
    }
    report("long double");
    EACH_EDGE(index) mix_float(halves((i16)edge(index, 16) / 9.0, index / 3.0, (u8)edge(index, 8)));
    report("half");
    EACH_EDGE(index) {
        u32 bits = edge(index, 32);
        bytes narrow = short_vectors((bytes)bits, (shorts)~bits, (one){index});
        many wide = long_vector((many){1, 2, 3, 4, 5, 6, 7, 8, 9, index, 11, 12, 13, 14, 15, -7}, index);
        mix_bytes(&narrow, sizeof narrow);
        mix_bytes(&wide, sizeof wide);
    }
    report("vectors");
}
