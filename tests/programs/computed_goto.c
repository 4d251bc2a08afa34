// The edges of an indirect branch cannot be split, so values must be in the same places at all its targets.

#include "digest.h"

OPAQUE u64 interpret(const u8 *code, u64 a, u64 b, double scale) {
    static void *const handlers[] = {&&stop, &&add, &&swap, &&call, &&repeat, &&grow};
    int rounds = 20;
    const u8 *next = code;
    goto *handlers[*next++];
add:
    a += b;
    goto *handlers[*next++];
swap:
    a ^= b, b ^= a, a ^= b;
    if (a & 1) goto add;
    goto *handlers[*next++];
call:
    mix(a), mix_float(scale);
    goto *handlers[*next++];
repeat:
    if (--rounds) next = code;
    goto *handlers[*next++];
grow:
    scale *= 1.5;
    goto *handlers[*next++];
stop:
    return a * 3 + b + (u64)scale;
}

OPAQUE int by_offset(int which) {
    static const int offsets[] = {&&first - &&first, &&second - &&first, &&third - &&first};
    int sum = which;
    goto *(&&first + offsets[which]);
first:
    sum += 10;
second:
    sum *= 7;
third:
    return sum;
}

int main(void) {
    static const u8 code[] = {1, 2, 5, 3, 2, 2, 1, 4, 3, 0};
    mix(interpret(code, 1, 2, 0.5));
    report("interpreter");
    for (int i = 0; i < 3; i++) printf("%d\n", by_offset(i));
}
