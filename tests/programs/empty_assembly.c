// Inline assembly without instructions, which programs use to hide a value or to order accesses.

#include "digest.h"

int counter;

OPAQUE u64 hidden(u64 x, u8 small) {
    __asm__("" : "+r"(x), "+r"(small));
    return x * 3 + small;
}

OPAQUE u32 tied(u32 x) {
    u32 y;
    __asm__ volatile("" : "=r"(y) : "0"(x + 1));
    return x ^ y;
}

OPAQUE int barrier(int x) {
    counter = x;
    __asm__ volatile("" ::: "memory");
    __asm__ volatile("" : "+m"(counter) : "r"(x), "g"(&x) : "cc");
    return counter + x;
}

int main(void) {
    EACH_EDGE(i) mix(hidden(edge(i, 64), i)), mix(tied(edge(i, 32))), mix(barrier(i));
    report("barriers");
}
