// The shuffles that have instructions of their own: at each size of lane, in both orders, and of a vector with itself.

#include "digest.h"

#define LANES2(m, f, n) m(f, 0, n), m(f, 1, n)
#define LANES4(m, f, n) LANES2(m, f, n), m(f, 2, n), m(f, 3, n)
#define LANES8(m, f, n) LANES4(m, f, n), m(f, 4, n), m(f, 5, n), m(f, 6, n), m(f, 7, n)
#define LANES16(m, f, n) LANES8(m, f, n), m(f, 8, n), m(f, 9, n), m(f, 10, n), m(f, 11, n), \
    m(f, 12, n), m(f, 13, n), m(f, 14, n), m(f, 15, n)

// Where lane `i` of `n` comes from. The second vector's lanes start at `n`.
#define zip_low(i, n) (i / 2 + i % 2 * n)
#define zip_high(i, n) (zip_low(i, n) + n / 2)
#define even(i, n) (2 * i)
#define odd(i, n) (2 * i + 1)
#define transpose_even(i, n) (i / 2 * 2 + i % 2 * n)
#define transpose_odd(i, n) (transpose_even(i, n) + 1)
#define window(i, n) (i + 1)
#define spread(i, n) 1
#define insert_first(i, n) (i == 0 ? n : i)
#define insert_second(i, n) (i == 1 ? n : i)
#define blend(i, n) (i + i % 2 * n)
#define halves(i, n) ((i ^ 1) + i / (n / 2) * n)
#define swap_high(i, n) (i < n / 2 ? i : i ^ 1)
#define mix_high(i, n) (i == n - 2 ? n + 1 : i ^ 1)
#define scatter(i, n) ((3 * i + 1) % n + (i % 3 == 0) * n)
#define reverse(i, n) (n - 1 - i)

#define EACH_SHUFFLE(use, n)                                                                                           \
    use(zip_low, n) use(zip_high, n) use(even, n) use(odd, n) use(transpose_even, n) use(transpose_odd, n)             \
    use(window, n) use(spread, n) use(insert_first, n) use(insert_second, n) use(blend, n) use(halves, n)              \
    use(swap_high, n) use(mix_high, n) use(scatter, n) use(reverse, n)
#define EACH(use) EACH_SHUFFLE(use, 2) EACH_SHUFFLE(use, 4) EACH_SHUFFLE(use, 8) EACH_SHUFFLE(use, 16)

typedef u64 vector2 __attribute__((vector_size(16)));
typedef u32 vector4 __attribute__((vector_size(16)));
typedef u16 vector8 __attribute__((vector_size(16)));
typedef u8 vector16 __attribute__((vector_size(16)));

#define STRAIGHT(f, i, n) f(i, n)
#define CROSSED(f, i, n) ((f(i, n)) ^ n)
#define DEFINE(f, n)                                                                                                   \
    OPAQUE void f##n(vector##n x, vector##n y, vector##n *out) {                                                       \
        out[0] = __builtin_shufflevector(x, y, LANES##n(STRAIGHT, f, n));                                              \
        out[1] = __builtin_shufflevector(x, x, LANES##n(STRAIGHT, f, n));                                              \
        out[2] = __builtin_shufflevector(x, y, LANES##n(CROSSED, f, n));                                               \
    }
EACH(DEFINE)

#define RUN(f, n)                                                                                                      \
    {                                                                                                                  \
        vector##n out[3];                                                                                              \
        f##n((vector##n)x, (vector##n)y, out);                                                                         \
        mix_bytes(out, sizeof out);                                                                                    \
        report(#f #n);                                                                                                 \
    }

int main(void) {
    vector16 x = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, y = x + 0xe0;
    EACH(RUN)
}
