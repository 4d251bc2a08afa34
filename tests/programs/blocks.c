// memcpy, memmove and memset of each constant size up to 130, since short ones are spelled out as loads and stores.

#include "digest.h"

u8 buffer[400];

OPAQUE void check(void (*operation)(u8 *, u8 *, int), int to, int from) {
    for (int i = 0; i < COUNT(buffer); i++) buffer[i] = i * 7 + i / 256;
    operation(buffer + to, buffer + from, 0x1c3);
    mix_bytes(buffer, sizeof buffer);
}

#define SIZE(tens, ones)                                                                                               \
    void copy_##tens##ones(u8 *to, u8 *from, int byte) { memcpy(to, from, tens * 10 + ones); }                         \
    void move_##tens##ones(u8 *to, u8 *from, int byte) { memmove(to, from, tens * 10 + ones); }                        \
    void fill_##tens##ones(u8 *to, u8 *from, int byte) {                                                               \
        memset(to, byte, tens * 10 + ones), memset(from, ones % 3 ? 0x9d : 0, tens * 10 + ones);                       \
    }
#define CHECK(tens, ones)                                                                                              \
    check(copy_##tens##ones, 3, 201), check(fill_##tens##ones, 5, 202);                                                \
    check(move_##tens##ones, 10, 13), check(move_##tens##ones, 13, 10);                                                \
    report(#tens #ones);
#define TEN(X, n) X(n, 0) X(n, 1) X(n, 2) X(n, 3) X(n, 4) X(n, 5) X(n, 6) X(n, 7) X(n, 8) X(n, 9)
#define ALL(X)                                                                                                         \
    TEN(X, 0) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) TEN(X, 8) TEN(X, 9) TEN(X, 10)     \
    TEN(X, 11) TEN(X, 12) X(13, 0)

ALL(SIZE)

int main(void) {
    ALL(CHECK)
}
