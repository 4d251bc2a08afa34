// What may not be folded into an address or a memory operand.

#define _DEFAULT_SOURCE
#include "digest.h"
#include <sys/mman.h>
#include <unistd.h>

u32 table[64];

// The 32-bit arithmetic wraps, and the 64-bit address would not.
OPAQUE u32 wrapped_sum(u32 *base, u32 index) { return base[index + 9]; }
OPAQUE u8 wrapped_shift(u8 *base, u32 index) { return base[index << 3]; }
OPAQUE u32 truncated(u32 *base, u64 index) { return base[(u32)index] + base[(u8)(index >> 40)]; }
OPAQUE u32 negative(u32 *base, i32 index, i8 small) { return base[index] * 3 + base[small]; }
OPAQUE u8 far(uintptr_t base) { return *(u8 *)(base + 0x80000000u); }

OPAQUE u32 load_then_store(u32 *from, u32 *to, u32 x) {
    u32 old = *from;
    *to = x * 3;
    return old + x;
}

OPAQUE void update_around_store(u32 *cell, u32 *other) {
    u32 old = *cell;
    *other = 100;
    *cell = old + 1;
}

// These read the last bytes of a page, where a wider access faults.
OPAQUE u32 last_byte(u8 *at, u32 x) { return (*at & x) + (*at > 3); }
OPAQUE u64 last_half(u16 *at, u64 x) { return x > 5 ? *at * x : *at | x; }
OPAQUE u8 chosen_byte(u8 *at, u8 x) { u8 loaded = *at; return x & 1 ? loaded : x; }
OPAQUE float last_float(float *at) { return -__builtin_fabsf(*at); }

int main(void) {
    for (int i = 0; i < COUNT(table); i++) table[i] = i * 0x01030507u + 1;
    mix(wrapped_sum(table, -4)), mix(wrapped_shift((u8 *)table, 0x20000002)), mix(truncated(table, 0xff0500000003));
    mix(negative(table + 32, -7, -20)), mix(far((uintptr_t)table - 0x7ffffff0));
    report("indices");

    mix(load_then_store(table, table, 11)), update_around_store(table + 1, table + 1), mix_bytes(table, 8);
    report("aliasing");

    long page = sysconf(_SC_PAGESIZE);
    u8 *end = (u8 *)mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    mix(mprotect(end, page, PROT_NONE));
    memset(end - 4, 0x42, 4);
    mix(last_byte(end - 1, 0xfff)), mix(last_half((u16 *)end - 1, 9)), mix(chosen_byte(end - 1, 3));
    mix_float(last_float((float *)end - 1));
    report("end of a page");
}
