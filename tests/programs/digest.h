// What the programs share. Each prints one line for each case, so a difference from clang's build names its case.

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef __int128 i128;
typedef unsigned __int128 u128;

// External as well, so that clang can neither fold the arguments in nor change the calling convention.
#define OPAQUE __attribute__((noinline))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

u64 digest;

OPAQUE void mix(u64 value) {
    digest = (digest ^ value) * 0x9e3779b97f4a7c15u + 1;
    digest ^= digest >> 29;
}

OPAQUE void mix_wide(u128 value) {
    mix(value);
    mix(value >> 64);
}

// The sign and payload of a NaN are unspecified.
OPAQUE void mix_float(double value) {
    u64 bits;
    memcpy(&bits, &value, sizeof bits);
    mix(bits << 1 > 0x7ffull << 53 ? 1 : bits);
}

OPAQUE void mix_bytes(const void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) mix(((const u8 *)bytes)[i]);
}

// Flushes, so that the output shows how far a program got before it crashed.
OPAQUE void report(const char *name) {
    printf("%s %016llx\n", name, (unsigned long long)digest);
    fflush(stdout);
    digest = 0;
}

enum { EDGES = 40 };

// Values at the ends of the range of a width, and at those of narrower ones. The caller truncates them.
OPAQUE u128 edge(int index, int width) {
    static const u64 fixed[] = {0, 1, 2, 3, 7, 10, 0x7f, 0x80, 0xff, 0x100, 0x8000, 0xffff, 0x7fffffff, 0x80000000,
                                0x100000000, 0x123456789abcdef1};
    u128 sign = (u128)1 << (width - 1);
    u128 varying[] = {sign, sign - 1, (u128)1 << 64, sign / 3};
    u128 value = index / 2 < COUNT(fixed) ? fixed[index / 2] : varying[index / 2 - COUNT(fixed)];
    return index & 1 ? ~value : value;
}

#define EACH_EDGE(index) for (int index = 0; index < EDGES; index++)
