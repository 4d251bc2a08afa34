// A library with every kind of indirect branch. With `MAIN`, the program that calls it.

#include <setjmp.h>
#include <stdio.h>

#ifdef MAIN
long branches(long);
int main(void) { printf("%ld\n", branches(6)); }
#else
static jmp_buf back;
static volatile long total;

static long twice(long x) { return 2 * x; }
static long (*volatile indirect)(long) = twice;
__attribute__((noinline)) static long jumps_on(long x) { return indirect(x + 1); }

long branches(long count) {
    static void *const labels[] = {&&even, &&odd};
    for (long i = 0; i < count; i++) {
        switch (i) {
        case 0: total += indirect(3); break;
        case 1: total *= 5; break;
        case 2: total -= jumps_on(4); break;
        case 3: total ^= 64; break;
        case 4: total <<= 2; break;
        case 5: total += 1000; break;
        }
        goto *labels[i & 1];
    odd:
        total += 7;
    even:
        total += 1;
    }
    if (!setjmp(back)) longjmp(back, 1);
    return total;
}
#endif
