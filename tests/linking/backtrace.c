// Walks up through one frame of each shape. Only .eh_frame says how, since most have no frame pointer.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

void *volatile escaped;
volatile long source = 1;

OPAQUE long innermost(void) {
    void *frames[32];
    int count = backtrace(frames, 32);
    for (int i = 0; i < count; i++) {
        Dl_info found;
        if (!dladdr(frames[i], &found) || !found.dli_sname) break;
        puts(found.dli_sname);
        if (!strcmp(found.dli_sname, "main")) break;
    }
    return source;
}

OPAQUE long saves_registers(void) {
    long a = source, b = source, c = source, d = source, e = source, f = source, g = source;
    return ((((((innermost() ^ a) * b) ^ c) * d) ^ e) * f) ^ g;
}

OPAQUE long dynamic(long length) {
    escaped = __builtin_alloca(length);
    return saves_registers() + length;
}

OPAQUE long large(void) {
    char bytes[100000];
    escaped = bytes;
    return dynamic(source + 100) + 1;
}

OPAQUE long over_aligned(void) {
    _Alignas(256) char bytes[10];
    escaped = bytes;
    return large() + 1;
}

// The call is laid out after a return, whose epilogue must not count for it.
OPAQUE long after_a_return(long x) {
    if (__builtin_expect(x != 1, 1)) return puts("not reached") + x;
    return over_aligned() * source;
}

int main(void) {
    source = after_a_return(source);
}
