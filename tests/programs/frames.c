// Frames that grow at run time, are over-aligned or are large.

#include "digest.h"

OPAQUE void fill(void *bytes, size_t length, size_t alignment) {
    mix((uintptr_t)bytes % alignment);
    memset(bytes, length, length);
}

OPAQUE u64 on_the_stack(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i) {
    _Alignas(16) char local[16];
    fill(local, sizeof local, 16);
    return a + b + c + d + e + f + 3 * g + 5 * h + 7 * i;
}

// The outgoing arguments must not land on what was allocated.
OPAQUE void allocated(int length) {
    char *first = __builtin_alloca(length), *second = __builtin_alloca_with_align(length + 3, 512);
    fill(first, length, 16), fill(second, length + 3, 64);
    mix(on_the_stack(1, 2, 3, 4, 5, 6, 7, 8, length));
    mix_bytes(first, length), mix_bytes(second, length + 3);
}

// This overflows the stack unless each round gives its array back.
OPAQUE void arrays_in_a_loop(int length) {
    for (int round = 0; round < 2000; round++) {
        int array[length + round % 7];
        fill(array, sizeof array, sizeof(int));
        mix(array[length - 1]);
    }
}

OPAQUE void aligned(int a, int b, int c, int d, int e, int f, int g, int length) {
    _Alignas(128) char fixed[40];
    char varying[length];
    fill(fixed, sizeof fixed, 128), fill(varying, length, 1);
    mix(on_the_stack(a, b, c, d, e, f, g, length, 9)), mix(g);
    mix_bytes(fixed, sizeof fixed), mix_bytes(varying, length);
}

OPAQUE void aligned_to_a_page(int a, int b, int c, int d, int e, int f, int g) {
    _Alignas(4096) char page[100];
    fill(page, sizeof page, 4096), mix(g), mix(page[99]);
}

OPAQUE void large(int index) {
    char before[70000], after[300];
    fill(before, sizeof before, 1), fill(after, sizeof after, 1);
    mix(before[69999 - index]), mix(after[index]);
}

#define LEAF(size)                                                                                                     \
    OPAQUE int leaf_##size(int index) {                                                                                \
        volatile u8 bytes[size];                                                                                       \
        for (int i = 0; i < size; i++) bytes[i] = i * 3;                                                               \
        return bytes[index] + bytes[size - 1];                                                                         \
    }
// On both sides of the red zone's size.
LEAF(120)
LEAF(136)

int main(int count, char **arguments) {
    for (int length = count; length < 70; length += 17) allocated(length);
    report("alloca");
    arrays_in_a_loop(count + 5000);
    report("arrays");
    aligned(1, 2, 3, 4, 5, 6, count + 6, count + 20), aligned_to_a_page(1, 2, 3, 4, 5, 6, count);
    report("aligned");
    large(count), mix(leaf_120(count)), mix(leaf_136(count));
    report("sizes");
}
