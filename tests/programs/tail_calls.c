// Chains of `musttail` calls that are far too long for the stack to hold, with arguments that change places on it.

#include <stdio.h>

#define OPAQUE __attribute__((noinline))
#define JUMP __attribute__((musttail)) return

typedef long Many(long, long, long, long, long, long, long, long, long, long, long);
Many ping, pong;
Many *volatile next = ping;

OPAQUE long ping(long n, long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    if (n == 0) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
    JUMP pong(n - 1, j, a, b, c, d, e, f, g, h, i + 1);
}

OPAQUE long pong(long n, long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    volatile long local[4] = {a, b, c, d};
    JUMP next(n, local[1], local[0], c, d, e, f, g, j, i, h);
}

typedef struct {
    long values[5];
} Large;
Large grow(long n, long x);

OPAQUE Large shrink(long n, long x) { JUMP grow(n, x / 2 + 5); }

OPAQUE Large grow(long n, long x) {
    if (n == 0) return (Large){{x, 1, 2, 3, -x}};
    JUMP shrink(n - 1, x * 2 + n % 3);
}

signed char odd(long n, __int128 x);
OPAQUE signed char even(long n, __int128 x) {
    if (n == 0) return x >> 64;
    JUMP odd(n - 1, x * 2 % ((__int128)1 << 100) + 1);
}
OPAQUE signed char odd(long n, __int128 x) { JUMP even(n, x ^ n); }

int main(void) {
    printf("%ld\n", ping(1000003, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
    Large result = grow(1000000, 1);
    printf("%ld %ld %d\n", result.values[0], result.values[4], even(1000000, 3));
}
