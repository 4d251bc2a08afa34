// Chains of 128-bit sums and products, as in arithmetic on long numbers. Registers run out while flags are live.

#include "digest.h"

enum { LIMBS = 5 };

OPAQUE void multiply(u64 *restrict product, const u64 *left, const u64 *right) {
    u128 column = 0;
#pragma clang loop unroll(full)
    for (int sum = 0; sum < 2 * LIMBS - 1; sum++) {
        for (int i = 0; i < LIMBS; i++) {
            if (sum - i >= 0 && sum - i < LIMBS) column += (u128)left[i] * right[sum - i];
        }
        product[sum] = column & 0xfffffffffffff, column >>= 52;
    }
}

OPAQUE i128 determinant(i64 a, i64 b, i64 c, i64 d) { return (i128)((u128)((i128)a * d) - (u128)((i128)b * c)) >> 62; }
OPAQUE u128 plus_word(u128 wide, u64 word) { return wide + word; }
OPAQUE u64 saturated(u64 a, u64 b, u64 limit) { return a + b < a ? limit : a + b; }

int main(void) {
    EACH_EDGE(i) EACH_EDGE(j) {
        u64 left[LIMBS], right[LIMBS], product[2 * LIMBS - 1];
        for (int k = 0; k < LIMBS; k++) {
            left[k] = edge((i + 3 * k) % EDGES, 64), right[k] = edge((j + 7 * k) % EDGES, 64);
        }
        multiply(product, left, right), mix_bytes(product, sizeof product);
    }
    report("products");
    EACH_EDGE(i) EACH_EDGE(j) {
        mix_wide(determinant(edge(i, 64), edge(j, 64), edge(i, 32), edge(EDGES - 1 - j, 64)));
        mix_wide(plus_word(edge(i, 128), edge(j, 64))), mix(saturated(edge(i, 64), edge(j, 64), 5));
    }
    report("sums");
}
