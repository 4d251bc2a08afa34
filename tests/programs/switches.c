// Switches that become tables, bit tests and trees, at each width and at the ends of its range.

#include "digest.h"

// A call keeps clang from turning the switch into a lookup.
#define ARM(value) case value: mix(__COUNTER__); mix(x); break;
#define FALLS(value) case value: mix(__COUNTER__);

#define SWITCH(name, T, arms) OPAQUE void name(T x) { switch (x) { arms default: mix_wide(x); } }
#define CHECK(name, T, arms)                                                                                           \
    for (int i = -300; i < 1100; i++) name(i);                                                                         \
    EACH_EDGE(i) for (int near = -6; near <= 6; near++) name(edge(i, 8 * sizeof(T)) + near);                           \
    report(#name);
#define ALL(X)                                                                                                         \
    X(dense, int, ARM(0) ARM(1) FALLS(2) ARM(3) ARM(5) FALLS(6) FALLS(7) ARM(8))                                       \
    X(around_zero, i8, ARM(-3) FALLS(-2) ARM(-1) ARM(0) FALLS(1) ARM(2))                                               \
    X(around_sign, u8, ARM(125) FALLS(126) ARM(127) FALLS(128) ARM(129) ARM(255))                                      \
    X(top, i32, ARM(INT_MAX) FALLS(INT_MAX - 1) ARM(INT_MAX - 2) FALLS(INT_MAX - 3) ARM(INT_MAX - 4) ARM(INT_MIN))     \
    X(sparse, u16, ARM(1) FALLS(10) ARM(100) ARM(1000) FALLS(0x7fff) ARM(0x8000) ARM(0xffff))                          \
    X(clusters, int, ARM(1) FALLS(2) ARM(3) FALLS(4) ARM(5) ARM(500) ARM(1001) FALLS(1002) ARM(1003) FALLS(1004) ARM(1005)) \
    X(far, i64, ARM(0x100000000) FALLS(0x100000001) ARM(0x100000002) FALLS(0x100000003) ARM(0x100000005) ARM(INT64_MIN)) \
    X(bits, int, case 9: case 10: case 13: case 32: ARM(72) case 40: case 41: ARM(44))                                 \
    X(ranges, u32, ARM(10 ... 19) FALLS(20 ... 40) ARM(200 ... 900) ARM(0xfffffff0 ... 0xffffffff))                    \
    X(wide, i128, ARM(0) FALLS(1) ARM(-1) ARM((i128)1 << 64) ARM(((i128)1 << 64) + 1))

ALL(SWITCH)

// Several edges from one switch lead to one phi.
OPAQUE int merged(u32 x, int y) {
    switch (x & 7) {
    case 0: case 3: case 6: return y;
    case 1: return y * y;
    case 2: case 7: return 4;
    case 4: return y / 3;
    case 5: return -y;
    }
    __builtin_unreachable();
}

OPAQUE const char *looked_up(int x) {
    switch (x) {
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "many";
    }
}

int main(void) {
    ALL(CHECK)
    for (int i = -2; i < 10; i++) printf("%d %s\n", merged(i, i + 20), looked_up(i));
}
