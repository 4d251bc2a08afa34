// A runtime that binds calls lazily. Each cell starts at a thunk that finds it through x11, or r11 on x86-64. Every
// callee destroys that register, and one of them patches its cell again while a loop runs.

#include <stdio.h>
#include <stdlib.h>

typedef long Callee(long);
extern Callee *cell_double, *cell_negate, *cell_version, *cell_marked, *cell_other, *cell_pinned;
Callee thunk, repeated, looped, chosen, joined, last, stored, marked, pinned;

#ifdef __x86_64__
#define DESTROY() __asm__ volatile("mov $0xbad, %%r11d" ::: "r11")
__asm__(".text\n.globl thunk\nthunk: push %rdi\n mov %r11, %rdi\n call resolve\n pop %rdi\n jmp *%rax");
#else
#define DESTROY() __asm__ volatile("mov x11, #0xbad" ::: "x11")
__asm__(".text\n.globl thunk\nthunk: stp x0, x30, [sp, #-16]!\n mov x0, x11\n bl resolve\n mov x9, x0\n"
        "ldp x0, x30, [sp], #16\n br x9");
#endif

static int resolutions;

long doubled(long x) { DESTROY(); return 2 * x; }
long negated(long x) { DESTROY(); return -x; }
static long second_version(long x) { DESTROY(); return x + 1000; }

static long first_version(long x) {
    if (x == 4) cell_version = second_version;
    DESTROY();
    return x + 1;
}

Callee *resolve(Callee **cell) {
    resolutions++;
    if (cell == &cell_double || cell == &cell_marked || cell == &cell_pinned) return *cell = doubled;
    if (cell == &cell_negate || cell == &cell_other) return *cell = negated;
    if (cell == &cell_version) return *cell == thunk ? *cell = first_version : *cell;
    printf("%p is no cell\n", (void *)cell);
    exit(1);
}

static long cold(Callee *function, long argument) {
    cell_double = cell_negate = cell_version = cell_marked = cell_other = cell_pinned = thunk;
    resolutions = 0;
    return function(argument);
}

int main(void) {
    printf("repeated %ld", cold(repeated, 3));
    printf(" %ld\n", repeated(5));
    printf("looped %ld", cold(looped, 8));
    printf(" after %d resolutions\n", resolutions);
    printf("chosen %ld %ld\n", cold(chosen, 7), cold(chosen, 8));
    printf("joined %ld %ld %ld\n", cold(joined, 0), cold(joined, 1), cold(joined, 2));
    printf("last %ld\n", cold(last, 21));
    printf("stored %ld\n", cold(stored, 1));
    printf("marked %ld %ld\n", cold(marked, 7), cold(marked, 8));
    printf("pinned %ld", cold(pinned, 1));
    printf(" after %d resolutions\n", resolutions);
}
