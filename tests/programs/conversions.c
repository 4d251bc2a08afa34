// Between every integer type and both floats. The unsigned 64-bit ones have no instruction of their own.

#include "digest.h"

double samples[] = {0, -0.9, 0.9, 1.5, -1.5, 127.5, -128, 255.5, 32767, -32768, 65535, 2147483520, -2147483648.0,
                    4294967040, 0x1p53, 0x1.fffffep62, -0x1p63, 0x1p63, 0x1.fffffep63, 0x1p100, -0x1p126, 0x1.8p127};

// One bit far below the rest decides these roundings, and is lost by rounding twice.
u64 ties[] = {0x8000008000000001, 0x8000000000000401, 0x4000004000000001, 0x20000000000001, 0x1000001};

#define CONVERSIONS(F, T, N)                                                                                           \
    OPAQUE F T##_to_##F(T x) { return x; }                                                                             \
    OPAQUE T F##_to_##T(F x) { return x; }
#define CHECK(F, T, N)                                                                                                 \
    EACH_EDGE(i) mix_float(T##_to_##F(edge(i, N)));                                                                    \
    for (int i = 0; i < COUNT(ties); i++) mix_float(T##_to_##F(ties[i]));                                              \
    report(#T " to " #F);                                                                                              \
    for (int i = 0; i < COUNT(samples); i++)                                                                           \
        if (fits((F)samples[i], N, (T)-1 < 0)) mix_wide(F##_to_##T(samples[i]));                                       \
    report(#F " to " #T);
#define ALL(X, F)                                                                                                      \
    X(F, i8, 8) X(F, u8, 8) X(F, i16, 16) X(F, u16, 16) X(F, i32, 32) X(F, u32, 32) X(F, i64, 64) X(F, u64, 64)        \
    X(F, i128, 128) X(F, u128, 128)

OPAQUE int fits(double value, int width, int is_signed) {
    double limit = 1;
    for (int i = is_signed; i < width; i++) limit *= 2;
    return value < limit && (is_signed ? value >= -limit : value > -1);
}

ALL(CONVERSIONS, float)
ALL(CONVERSIONS, double)

int main(void) {
    ALL(CHECK, float)
    ALL(CHECK, double)
}
