// Integers of more than 128 bits.

#include "digest.h"

typedef unsigned _BitInt(200) u200;
typedef _BitInt(200) i200;

OPAQUE void combine(u128 low, u128 high) {
    u200 a = (u200)high << 72 ^ low, b = (i200)(i128)low;
    mix_wide(a + b >> 72), mix_wide(a - b >> 100), mix_wide(a * b >> 72), mix_wide((i200)a >> 150);
    mix(a < b), mix((i200)a < (i200)b), mix(a == b);
}

int main(void) {
    EACH_EDGE(i) EACH_EDGE(j) combine(edge(i, 128), edge(j, 128));
    report("200 bits");
}
