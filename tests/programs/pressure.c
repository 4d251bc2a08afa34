// More live values than registers, across calls, divisions and shifts, which all want particular registers.

#include "digest.h"

#define RING(X)                                                                                                        \
    X(u64, a, b) X(u32, b, c) X(u8, c, d) X(u64, d, e) X(u16, e, f) X(u32, f, g) X(u64, g, h) X(u128, h, i)            \
    X(u32, i, j) X(u64, j, k) X(u8, k, l) X(u64, l, m) X(u32, m, n) X(u64, n, o) X(u16, o, p) X(u64, p, q)             \
    X(u32, q, r) X(u64, r, s) X(u64, s, t) X(u32, t, a)

#define DECLARE(T, x, y) T x = seed *= 0x5851f42d4c957f2d; double real_##x = (u8)(seed >> 40);
#define STIR(T, x, y) x += y ^ round; real_##x = real_##x / 2 + real_##y / 4;
#define DIVIDE(T, x, y) x ^= (u64)x / ((u32)y | 1) + ((u64)y << (x & 31));
#define CHOOSE(T, x, y) x = x < y ? x + 0x1234567890 : y;
#define SHIFT(T, x, y) x = y; real_##x = real_##y;
#define FINISH(T, x, y) mix_wide(x), mix_float(real_##x);

#define LOOP(name, body)                                                                                               \
    OPAQUE void name(u64 seed, u32 rounds) {                                                                           \
        RING(DECLARE)                                                                                                  \
        for (u32 round = 0; round < rounds; round++) { body }                                                          \
        RING(FINISH)                                                                                                   \
        report(#name);                                                                                                 \
    }

LOOP(without_calls, RING(STIR))
LOOP(hot_call, RING(STIR) mix(a);)
LOOP(cold_call, RING(STIR) if (__builtin_expect(round % 8 == 3, 0)) mix_float(real_c);)
LOOP(fixed_registers, RING(DIVIDE))
LOOP(live_flags, RING(CHOOSE))
LOOP(rotation, u64 first = a; RING(SHIFT) t = first; mix(j);)
LOOP(nested, for (u32 inner = 0; inner < (c & 3); inner++) { RING(STIR) } if (d & 1) { RING(SHIFT) } else mix(e);)

int main(int count, char **arguments) {
    void (*loops[])(u64, u32) = {without_calls, hot_call, cold_call, fixed_registers, live_flags, rotation, nested};
    for (int i = 0; i < COUNT(loops); i++) loops[i](count + i, 0), loops[i](count + 76, 27);
}
