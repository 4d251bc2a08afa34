// Calls each `i64 @case_NAME(i64 %a, i64 %b, ptr %memory)` on every pair of edge values, and prints a digest of its
// results and of what it leaves in memory. CASES is a list of CASE(NAME).

#include <sys/mman.h>
#include <unistd.h>

#include "../programs/digest.h"

enum { MEMORY = 64 };

u64 hide(u64 value) { return value; }

// The cases declare these with narrow parameters, so that they show what the caller left in the register.
u64 see_register(u32 value) { return value; }
u64 see_registers(u32 a, u32 b, u32 c, u32 d) { return mix(a), mix(b), mix(c), d; }

// Calls a function with narrow parameters and no promise about the bits above them.
u64 call_with_stray_bits(u64 (*function)(u64, u64), u64 a, u64 b) { return function(a, b); }

// One register is left for the i128: on x86-64 after five arguments, and on AArch64 after seven.
u64 after_five(u64 a, u64 b, u64 c, u64 d, u64 e, u128 wide, u64 last) { return mix_wide(wide), e ^ last; }
u64 after_seven(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u128 wide, u64 last) {
    return mix_wide(wide), g ^ last;
}
u64 call_after_five(__typeof__(after_five) *function, u64 a, u64 b) {
    return function(1, 2, 3, 4, 5, (u128)a << 64 | b, 6);
}
u64 call_after_seven(__typeof__(after_seven) *function, u64 a, u64 b) {
    return function(1, 2, 3, 4, 5, 6, 7, (u128)a << 64 | b, 8);
}

static void try(const char *name, u64 (*function)(u64, u64, u8 *), u8 *memory) {
    EACH_EDGE(i) EACH_EDGE(j) {
        for (int k = 0; k < MEMORY; k++) memory[k] = 37 * k + 11 * i + j;
        mix(function(edge(i, 64), edge(j, 64), memory));
        mix_bytes(memory, MEMORY);
    }
    report(name);
}

int main(void) {
    // The memory ends at a page that cannot be read, so an access that is too wide crashes.
    long page = sysconf(_SC_PAGESIZE);
    u8 *pages = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE)) return 1;
#define CASE(name)                                                                                                     \
    u64 case_##name(u64, u64, u8 *);                                                                                   \
    try(#name, case_##name, pages + page - MEMORY);
    CASES
}
