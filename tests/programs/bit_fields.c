// Bit-fields give loads and stores of odd sizes, which must leave their neighbours alone.

#include "digest.h"

#define LAYOUT(name, A, B, C)                                                                                          \
    typedef struct __attribute__((packed)) { u64 a : A; i64 b : B; u64 c : C; } name;                                  \
    OPAQUE void change_##name(name *fields, u64 value) {                                                               \
        fields->b = value;                                                                                             \
        fields->a += fields->b < 0;                                                                                    \
        fields->c ^= value >> 1;                                                                                       \
    }
#define CHECK(name, A, B, C)                                                                                           \
    EACH_EDGE(i) {                                                                                                     \
        name row[3];                                                                                                   \
        memset(row, 0xa5, sizeof row);                                                                                 \
        change_##name(row + 1, edge(i, B));                                                                            \
        mix(row[1].a), mix(row[1].b), mix(row[1].c), mix_bytes(row, sizeof row);                                       \
    }                                                                                                                  \
    report(#name);
#define ALL(X)                                                                                                         \
    X(one, 1, 4, 3) X(three, 5, 12, 7) X(five, 3, 33, 4) X(six, 17, 1, 30) X(seven, 20, 20, 16) X(nine, 4, 63, 5)      \
    X(thirteen, 31, 40, 33) X(sixteen, 1, 64, 63)

ALL(LAYOUT)

int main(void) {
    ALL(CHECK)
}
