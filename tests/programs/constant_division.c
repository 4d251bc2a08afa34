// Division by constants becomes multiplication, which goes wrong first next to the largest multiples of the divisor.

#include "digest.h"

#define DIVISOR(T, N, name, d)                                                                                         \
    OPAQUE T quotient_##T##_##name(T x) { return x / (T)(d); }                                                         \
    OPAQUE T remainder_##T##_##name(T x) { return x % (T)(d); }
#define CHECK(T, N, name, d)                                                                                           \
    for (int i = 0; i < 4 * EDGES; i++) {                                                                              \
        T x = dividend(i, N, (T)(d));                                                                                  \
        mix(quotient_##T##_##name(x)), mix(remainder_##T##_##name(x));                                                 \
    }                                                                                                                  \
    report(#T " " #d);

OPAQUE u64 dividend(int index, int width, i128 divisor) {
    u64 value = edge(index / 4, width) & ~0ull >> (64 - width);
    return index % 4 == 3 ? value : value / divisor * divisor + index % 4 - 1;
}

#define SMALL(X, T, N)                                                                                                 \
    X(T, N, 2, 2) X(T, N, 3, 3) X(T, N, 5, 5) X(T, N, 6, 6) X(T, N, 7, 7) X(T, N, 10, 10) X(T, N, 14, 14)              \
    X(T, N, 19, 19) X(T, N, 64, 64) X(T, N, 127, 127) X(T, N, minus_2, -2) X(T, N, minus_7, -7)                        \
    X(T, N, sign, 1ull << (N - 1)) X(T, N, past_sign, (1ull << (N - 1)) + 1)
#define LARGE(X, T, N)                                                                                                 \
    SMALL(X, T, N) X(T, N, 641, 641) X(T, N, 1000, 1000) X(T, N, 65521, 65521) X(T, N, prime, 1000000007)              \
    X(T, N, below_sign, (1ull << (N - 1)) - 1) X(T, N, past_half, (1ull << N / 2) + 1)
#define ALL(X)                                                                                                         \
    SMALL(X, u8, 8) SMALL(X, i8, 8) SMALL(X, u16, 16) SMALL(X, i16, 16)                                                \
    LARGE(X, u32, 32) LARGE(X, i32, 32) LARGE(X, u64, 64) LARGE(X, i64, 64)

ALL(DIVISOR)

int main(void) {
    ALL(CHECK)
}
