// Structs of each class of the calling convention, as arguments and as results.

#include "digest.h"
#include <stdlib.h>

#define SHAPE(name, first, second, members)                                                                            \
    typedef struct { members } name;                                                                                   \
    OPAQUE name make_##name(int seed) {                                                                                \
        name made = {0};                                                                                               \
        made.first = seed, made.second = seed * 3 + 1;                                                                 \
        return made;                                                                                                   \
    }                                                                                                                  \
    OPAQUE name combine_##name(name a, int between, name b, name c, name d) {                                          \
        a.first += b.second + between, a.second -= c.first * d.second;                                                 \
        b.first = 0;                                                                                                   \
        return between & 1 ? a : b;                                                                                    \
    }
#define CHECK(name, first, second, members)                                                                            \
    for (int i = 0; i < 4; i++) {                                                                                      \
        name a = make_##name(i), b = make_##name(i + 2), c = combine_##name(a, i, b, a, make_##name(5));               \
        mix_float(a.first), mix_float(b.first), mix_float(c.first), mix_float(c.second);                               \
    }                                                                                                                  \
    report(#name);
#define ALL(X)                                                                                                         \
    X(three_bytes, a[0], a[2], u8 a[3];)                                                                               \
    X(seven_bytes, a[0], a[6], u8 a[7];)                                                                               \
    X(eleven_bytes, a[0], a[10], u8 a[11];)                                                                            \
    X(two_ints, a, b, int a; int b;)                                                                                   \
    X(two_longs, a, b, long a; long b;)                                                                                \
    X(two_floats, a, b, float a; float b;)                                                                             \
    X(three_floats, a[1], a[2], float a[3];)                                                                           \
    X(four_floats, a[0], a[3], float a[4];)                                                                            \
    X(two_doubles, a, b, double a; double b;)                                                                          \
    X(int_and_float, a, b, int a; float b;)                                                                            \
    X(double_and_long, a, b, double a; long b;)                                                                        \
    X(char_and_double, a, b, char a; double b;)                                                                        \
    X(wide, a, b, i128 a; short b;)                                                                                    \
    X(unaligned, a, b, char a; long b __attribute__((packed));)                                                        \
    X(large, a[0], a[39], long a[40];)

ALL(SHAPE)

OPAQUE _Complex float rotate(_Complex float z, _Complex float by) { return z * by + z; }
OPAQUE _Complex double ratio(_Complex double a, _Complex double b) { return a / b; }

int main(int count, char **arguments) {
    ALL(CHECK)

    _Complex float z = rotate(count + 2.0fi, 0.5f - 3.0fi);
    _Complex double w = ratio(z, 2.0i);
    mix_float(__real__ z), mix_float(__imag__ z), mix_float(__real__ w), mix_float(__imag__ w);
    report("complex");

    div_t small = div(count + 46, 5);
    ldiv_t big = ldiv(-count - 46, 5);
    mix(small.quot), mix(small.rem), mix(big.quot), mix(big.rem);
    report("from the C library");
}
