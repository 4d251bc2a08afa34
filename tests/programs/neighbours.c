// Accesses that are joined past others, sums that wait for the last use of their operand, and tests that share a branch.

#include "digest.h"

struct record {
    u8 kind, mark;
    u16 extra;
    u32 first, second, third;
    u64 fourth, fifth;
};

struct large {
    u8 window[0x9ff8];
    u32 fields[8];
    u64 sums[4];
};

struct record records[2];
struct large large;
u8 bytes[64];

OPAQUE void scattered(struct record *r, u32 x, u64 y) {
    r->kind = 95, r->extra = 0, r->third = x, r->fifth = y, r->first = 0, r->mark = 3, r->fourth = 0, r->second = x + 1;
}

// The access in the middle may be to the bytes of the first store.
OPAQUE u32 may_overlap(struct record *r, struct record *other, u32 x) {
    r->first = x;
    u32 seen = other->first++;
    r->second = 0;
    return seen;
}

OPAQUE u32 overlaps(u8 *at, u32 x, u32 y) {
    u32 seen;
    memcpy(at + 4, &x, 4), at[7] = 9, memcpy(at + 8, &y, 4);
    memcpy(at + 16, &x, 4), memcpy(&seen, at + 13, 4), memcpy(at + 20, &y, 4);
    return seen;
}

OPAQUE u64 far_fields(struct large *l, u32 x) {
    l->fields[0] += x, l->fields[1] ^= x;
    if (x & 1) mix(l->fields[2]), l->fields[3] = x;
    return l->sums[1] += l->sums[0] + l->fields[x & 7];
}

OPAQUE u8 *steps(u8 *to, const u8 *from, const u8 *end) {
#pragma clang loop vectorize(disable) unroll(disable)
    while (from < end) {
        const u8 *here = from++;
        u8 *place = to++;
        *place = here[0] * 3 + here[1];
    }
    return to;
}

OPAQUE void chained(i64 a, i64 b, u32 c, u8 d, i16 e) {
    if (a < b & c > 7) mix(1);
    if (a == 3 | c != (u32)b) mix(2);
    if (b > 30 & a < 9 | c == 31) mix(3);
    if ((u64)a > c) mix(4);
    if (c == (u8)(d + 1)) mix(5);
    if ((i32)c < (i16)(e * 3)) mix(6);
    mix((u64)c * (u32)a), mix(b + (i64)(i32)c * e), mix((u64)c * 0xfffffff1), mix((i64)(i32)c * 1001);
}

OPAQUE int status(int x) { return x % 3; }

// Each early exit gives the constant that the one before has set, or that its test has found.
OPAQUE int exits(int a, int b) {
    if (status(a) == 0) return 0;
    if (a > 100) return -42;
    mix(a);
    if (b == 7) return -42;
    if (status(b) == 2) return 2;
    return status(a ^ b) + 5;
}

int main(void) {
    EACH_EDGE(i) EACH_EDGE(j) {
        u64 a = edge(i, 64), b = edge(j, 64);
        memset(records, j, sizeof records), scattered(records, a, b), mix_bytes(records, sizeof records);
        mix(may_overlap(records, records + (i & 1), b)), mix_bytes(records, sizeof records);
        mix(overlaps(bytes, a, b)), mix(steps(bytes + 32, bytes, bytes + j % 30) - bytes), mix_bytes(bytes, 64);
        mix(far_fields(&large, a + j)), chained(a, b, b + i % 3, a, a), mix(exits(a, b));
    }
    report("all");
}
