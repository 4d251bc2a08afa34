// memcmp of each short constant length, since those are spelled out as loads; and copies that end a function.

#include "digest.h"

u8 left[48], right[48];

#define TEXT "a string with \0 and \xff in it, and more"
#define LENGTH(n)                                                                                                      \
    OPAQUE int equal_##n(const u8 *a, const u8 *b) { return memcmp(a, b, n) == 0; }                                    \
    OPAQUE int order_##n(const u8 *a, const u8 *b) { return memcmp(a, b, n); }                                         \
    OPAQUE int known_##n(const u8 *a) { return memcmp(a, TEXT, n) != 0; }
#define CHECK(n)                                                                                                       \
    for (int at = 0; at <= n; at++)                                                                                    \
        for (int change = 1; change < 256; change += 127) {                                                            \
            memcpy(left + 1, TEXT, sizeof TEXT), memcpy(right + 3, TEXT, sizeof TEXT);                                 \
            left[1 + at] += change, right[4 + at] += change;                                                           \
            int order = order_##n(left + 1, right + 3);                                                                \
            mix(equal_##n(left + 1, right + 3)), mix((order > 0) - (order < 0)), mix(known_##n(left + 1));             \
        }                                                                                                              \
    report(#n);
#define ALL(X) X(1) X(2) X(3) X(4) X(5) X(7) X(8) X(9) X(15) X(16) X(17) X(24) X(31) X(32) X(33)

ALL(LENGTH)

OPAQUE void fill_last(u8 *to, int byte, size_t length) { memset(to, byte, length); }
OPAQUE void move_last(u8 *to, size_t length) {
    if (length > 1) memmove(to + 1, to, length);
}
// The source is in the frame, so this copy is no jump.
OPAQUE void copy_local(u8 *to, size_t length) {
    u8 local[40];
    fill_last(local, 7, sizeof local);
    memcpy(to, local, length);
}

int main(void) {
    ALL(CHECK)
    for (size_t length = 0; length < 40; length += 13) {
        fill_last(left, 0x100 + length, length / 2), move_last(left, length), copy_local(right, length);
        mix_bytes(left, sizeof left), mix_bytes(right, sizeof right);
    }
    report("last");
}
