// Vectors of small numbers, for which x86-64 has shorter products, comparisons and truncations.

#include "digest.h"

enum { LANES = 32 };

u8 bytes[2][LANES], packed[LANES];
i16 shorts[2][LANES], halves[LANES];
i32 words[2][LANES], results[LANES];

static inline i32 clamp(i32 value, i32 low, i32 high) { return value < low ? low : value > high ? high : value; }

#define KERNELS(X)                                                                                                     \
    X(byte_products, results, bytes[0][i] * bytes[1][i])                                                               \
    X(by_a_short, results, bytes[0][i] * -32768)                                                                       \
    X(by_an_unsigned_short, results, (u16)shorts[0][i] * 32769u)                                                       \
    X(short_products, results, shorts[0][i] * shorts[1][i])                                                            \
    X(unsigned_products, results, (u32)(u16)shorts[0][i] * (u16)shorts[1][i])                                          \
    X(short_by_constant, results, shorts[0][i] * -20091)                                                               \
    X(short_by_byte, results, shorts[0][i] * bytes[0][i])                                                              \
    X(squared_distances, results, (bytes[0][i] - bytes[1][i]) * (bytes[0][i] - bytes[1][i]))                           \
    X(sum_that_may_be_long, results, ((u16)shorts[0][i] + bytes[0][i]) * 7001)                                         \
    X(words_to_bytes, packed, clamp(words[0][i], 0, 255))                                                              \
    X(shorts_to_bytes, packed, clamp(shorts[0][i], 0, 255))                                                            \
    X(words_to_ten_bits, halves, clamp(words[0][i], 0, 1023))                                                          \
    X(words_to_shorts, halves, clamp(words[0][i], -32768, 32767))                                                      \
    X(shifted_to_shorts, halves, (u32)words[0][i] >> 17)                                                               \
    X(compared_halves, results, (u32)words[0][i] >> 1 > (u32)words[1][i] >> 3)

#define DEFINE(name, to, value)                                                                                        \
    OPAQUE void name(void) {                                                                                           \
        for (int i = 0; i < LANES; i++) to[i] = value;                                                                 \
    }
KERNELS(DEFINE)

static void fill(int round) {
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < LANES; i++) {
            int index = (i + side * round + round / 2) % EDGES;
            bytes[side][i] = edge(index, 8), shorts[side][i] = edge(index, 16), words[side][i] = edge(index, 32);
        }
    }
}

int main(void) {
#define RUN(name, to, value)                                                                                           \
    EACH_EDGE(round) fill(round), name(), mix_bytes(to, sizeof to);                                                    \
    report(#name);
    KERNELS(RUN)
}
