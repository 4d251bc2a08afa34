// A value that is not changed after `setjmp` must survive `longjmp`, so its spill slot may not be used again.

#include "digest.h"
#include <setjmp.h>

jmp_buf target;

OPAQUE u64 next(void) {
    static u64 state;
    return state += 0x123456789;
}

OPAQUE void descend(int depth, int code) {
    u64 a = next(), b = next(), c = next();
    if (depth == 0) longjmp(target, code);
    descend(depth - 1, code);
    mix(a ^ b ^ c);
}

OPAQUE void survivors(void) {
    u64 a = next(), b = next(), c = next(), d = next(), e = next(), f = next(), g = next(), h = next();
    double half = next() / 2.0;
    if (setjmp(target)) {
        mix(a), mix(b), mix(c), mix(d), mix(e), mix(f), mix(g), mix(h), mix_float(half);
        return;
    }
    u64 p = next(), q = next(), r = next(), s = next(), t = next(), u = next(), v = next(), w = next(), x = next();
    mix(p), mix(q), mix(r), mix(s), mix(t), mix(u), mix(v), mix(w), mix(x);
    descend(3, 1);
}

OPAQUE void repeated(void) {
    volatile int rounds = 0;
    switch (setjmp(target)) {
    case 0: mix(10); break;
    case 2: mix(20); break;
    default: mix(30);
    }
    if (++rounds < 5) descend(rounds, rounds);
    mix(rounds);
}

int main(void) {
    survivors();
    report("survivors");
    repeated();
    report("repeated");
}
