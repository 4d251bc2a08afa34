// The builtins that clang turns into intrinsics.

#include "digest.h"

#define CASE(name, T, expression)                                                                                      \
    OPAQUE u128 name##_##T(T a, T b) {                                                                                 \
        T result = 0;                                                                                                  \
        mix(expression);                                                                                               \
        return result;                                                                                                 \
    }
#define CHECK(name, T, expression)                                                                                     \
    EACH_EDGE(i) EACH_EDGE(j) mix_wide(name##_##T(edge(i, 8 * sizeof(T)), edge(j, 8 * sizeof(T))));                    \
    report(#name " " #T);

#define OVERFLOW(X, T)                                                                                                 \
    X(add, T, __builtin_add_overflow(a, b, &result)) X(subtract, T, __builtin_sub_overflow(a, b, &result))             \
    X(multiply, T, __builtin_mul_overflow(a, b, &result))                                                              \
    X(add_branch, T, __builtin_add_overflow(a, (T)1, &result) ? (mix(1), 2) : result)
#define ROTATIONS(X, T, N)                                                                                             \
    X(left, T, __builtin_rotateleft##N(a, b)) X(right, T, __builtin_rotateright##N(a, b))                              \
    X(left_by_3, T, __builtin_rotateleft##N(a, 3)) X(funnel, T, (T)(a << 5 | b >> (N - 5)))                            \
    X(reverse, T, __builtin_bitreverse##N(a))
#define COUNTS(X, T, suffix)                                                                                           \
    X(leading, T, a ? __builtin_clz##suffix(a) : 8 * sizeof a) X(trailing, T, a ? __builtin_ctz##suffix(a) : 8 * sizeof a) \
    X(highest, T, __builtin_clz##suffix(a | 1)) X(ones, T, __builtin_popcount##suffix(a))                              \
    X(parity, T, __builtin_parity##suffix(a)) X(first, T, __builtin_ffs##suffix(a)) X(signs, T, __builtin_clrsb##suffix(a))
#define ALL(X)                                                                                                         \
    OVERFLOW(X, i8) OVERFLOW(X, u8) OVERFLOW(X, i16) OVERFLOW(X, u16) OVERFLOW(X, i32) OVERFLOW(X, u32)                \
    OVERFLOW(X, i64) OVERFLOW(X, u64) OVERFLOW(X, i128) OVERFLOW(X, u128)                                              \
    ROTATIONS(X, u8, 8) ROTATIONS(X, u16, 16) ROTATIONS(X, u32, 32) ROTATIONS(X, u64, 64)                              \
    COUNTS(X, u32, ) COUNTS(X, u64, ll)                                                                                \
    X(swap, u16, __builtin_bswap16(a)) X(swap, u32, __builtin_bswap32(a)) X(swap, u64, __builtin_bswap64(a))           \
    X(mixed_signs, i64, __builtin_mul_overflow(a, (u64)b, &result))                                                    \
    X(high_half, u64, (u128)a * b >> 64) X(high_half, i64, (i128)a * b >> 64)                                          \
    X(three_way, i32, (a > b) - (a < b)) X(three_way, u64, (a > b) - (a < b))                                          \
    X(expected, u32, __builtin_expect(a < b, 0) ? (mix(a), b) : a)

ALL(CASE)

int main(void) {
    ALL(CHECK)
}
