// Frames too large for the offset of a load (4 KiB), for one move (64 KiB) and for two additions (16 MiB).

#include <pthread.h>

#include "digest.h"

OPAQUE void fill(u8 *bytes, size_t length, u64 seed) {
    for (size_t i = 0; i < 16; i++) {
        bytes[i] = seed + i;
        bytes[length / 2 + i] = seed * i;
        bytes[length - 1 - i] = seed ^ i;
    }
}

OPAQUE u64 many(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j) {
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j;
}

volatile u64 source = 0x123456789;

// Stack arguments, spills and small variables lie on either side of the array. The choice keeps flags live while an
// address is formed.
#define FRAME(name, size, alignment, extra)                                                                            \
    OPAQUE u64 name(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 length) {                       \
        volatile u16 before = a;                                                                                       \
        _Alignas(alignment) u8 bytes[size];                                                                            \
        volatile double after = b;                                                                                     \
        u64 k = source, l = source + 1, m = source + 2, n = source + 3, o = source + 4;                                \
        fill(bytes, size, i);                                                                                          \
        extra;                                                                                                         \
        mix(*(a < i ? &bytes[size - 3] : &bytes[size / 2 + 1]));                                                       \
        mix(many(bytes[1], bytes[size / 2 + 5], bytes[size - 1], before, after, a, b, c, d, e));                       \
        return many(f, g, h, i, length, k, l, m, n, o) + (uintptr_t)bytes % alignment;                                 \
    }

#define ALLOCATE                                                                                                       \
    u8 *more = __builtin_alloca(length);                                                                               \
    fill(more, length, h);                                                                                             \
    mix(many(1, 2, 3, 4, 5, 6, 7, 8, more[0], more[length - 1]));                                                      \
    mix_bytes(more, 16)

#define FRAMES(name, size)                                                                                             \
    FRAME(fixed_##name, (size), 1, )                                                                                   \
    FRAME(aligned_##name, (size), 128, )                                                                               \
    FRAME(dynamic_##name, (size), 1, ALLOCATE)                                                                         \
    FRAME(aligned_dynamic_##name, (size), 128, ALLOCATE)

FRAMES(5_kib, 5 << 10)
FRAMES(70_kib, (70 << 10) + 8)
FRAMES(20_mib, (20 << 20) + 4104)

#define TRY(name, length) mix(name(source, 2, 3, 4, 5, 6, 7, 8, 9, length)), report(#name)
#define TRY_ALL(name, length)                                                                                          \
    TRY(fixed_##name, length), TRY(aligned_##name, length), TRY(dynamic_##name, length),                               \
        TRY(aligned_dynamic_##name, length)

void *run(void *unused) {
    TRY_ALL(5_kib, 5001);
    TRY_ALL(70_kib, 70001);
    TRY_ALL(20_mib, 20000001);
    return unused;
}

// The main thread's stack is too small.
int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    return pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, 64 << 20) ||
           pthread_create(&thread, &attributes, run, 0) || pthread_join(thread, 0);
}
