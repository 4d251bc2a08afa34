// Arguments beyond the registers, narrow arguments, and calls in tail position.

#include "digest.h"
#include <stdlib.h>

OPAQUE i64 many(i8 a, double b, u16 c, float d, i32 e, double f, i64 g, float h, u8 i, double j, i16 k, double l,
                i8 m, float n, u32 o, double p, _Bool q, float r, i64 s, double t) {
    mix(a), mix(c), mix(e), mix(g), mix(i), mix(k), mix(m), mix(o), mix(q), mix(s);
    mix_float(b), mix_float(d), mix_float(f), mix_float(h), mix_float(j), mix_float(l), mix_float(n), mix_float(p);
    return s + r * t;
}

OPAQUE i64 spread(i64 x, double y) {
    return many(x, y, x, y + 1, x, y + 2, x, y + 3, x >> 1, y + 4, x >> 2, y + 5, x >> 3, y + 6, x >> 4, y + 7, x & 1,
                y + 8, x >> 40, y + 9);
}

// Only one register is left for `wide`, so it goes on the stack whole and `last` takes the register.
OPAQUE u128 straddle(int a, int b, int c, int d, int e, u128 wide, int last, u128 more) {
    return wide * last + more + a + b + c + d + e;
}

OPAQUE u64 six(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) { return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f; }
OPAQUE u64 rotated(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) { return six(b, c, a, e, d, a); }
OPAQUE u64 through(u64 (*callee)(u64, u64, u64, u64, u64, u64), u64 a, u64 b) { return callee(b, a, b, a, 1, 2); }
OPAQUE u64 eight(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) { return six(a, b, c, d, e, f) ^ g * 3 ^ h; }
OPAQUE u64 swapped(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) { return eight(h, b, c, d, e, f, a, g); }
OPAQUE double quotient(double a, double b) { return a / b; }
OPAQUE double inverse(double a, double b) { return quotient(b, a); }
OPAQUE u64 ackermann(u64 m, u64 n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }

int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }

int main(int count, char **arguments) {
    EACH_EDGE(i) mix(spread(edge(i, 64), i));
    report("many");
    EACH_EDGE(i) mix_wide(straddle(i, 2, 3, 4, 5, edge(i, 128), i + 6, ~edge(i, 100)));
    report("straddle");
    mix(rotated(count, 20, 300, 4000, 50000, 6)), mix(through(rotated, 7, 8)), mix(swapped(count, 2, 3, 4, 5, 6, 7, 8));
    mix_float(inverse(count, 8)), mix(ackermann(2, count + 5));
    report("tail calls");
    int numbers[] = {5, 9, 1, 7, 3, 8, 2};
    qsort(numbers, COUNT(numbers), sizeof *numbers, descending);
    mix_bytes(numbers, sizeof numbers);
    report("callback");
}
