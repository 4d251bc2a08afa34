// Every integer operation at one width, on all pairs of edge values. `S` and `U` are its signed and unsigned types.

#include "digest.h"

#define BINARY(name, T, U, N, condition, expression)                                                                   \
    OPAQUE T name##_##N(T a, T b) { return expression; }                                                               \
    void check_##name##_##N(void) {                                                                                    \
        EACH_EDGE(i) EACH_EDGE(j) {                                                                                    \
            T a = edge(i, N), b = edge(j, N);                                                                          \
            if (condition) mix_wide(name##_##N(a, b));                                                                 \
        }                                                                                                              \
        report(#name " " #N);                                                                                          \
    }

#define ORDERS(a, b) ((a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b))
#define DIVIDES(U, N) (b != 0 && !(b == -1 && (U)a == (U)((U)1 << (N - 1))))
#define COUNT_OF(b, N) ((u32)b % N)

// `1u *` keeps narrow operands from being promoted to a signed type, which could overflow.
#define OPERATIONS(X, S, U, N)                                                                                         \
    X(add, U, U, N, 1, a + b)                                                                                          \
    X(subtract, U, U, N, 1, a - b)                                                                                     \
    X(multiply, U, U, N, 1, 1u * a * b)                                                                                \
    X(bits, U, U, N, 1, (a & ~b) ^ (-a | b))                                                                           \
    X(divide, U, U, N, b != 0, a / b)                                                                                  \
    X(remainder, U, U, N, b != 0, a % b)                                                                               \
    X(both, U, U, N, b != 0, a / b ^ a % b)                                                                            \
    X(signed_divide, S, U, N, DIVIDES(U, N), a / b)                                                                    \
    X(signed_remainder, S, U, N, DIVIDES(U, N), a % b)                                                                 \
    X(left, U, U, N, 1, a << COUNT_OF(b, N))                                                                           \
    X(right, U, U, N, 1, a >> COUNT_OF(b, N))                                                                          \
    X(signed_right, S, U, N, 1, a >> COUNT_OF(b, N))                                                                   \
    X(fixed_shifts, U, U, N, 1, (a << 1) + (b >> (N - 1)) + (a >> N / 2) + (U)((S)b >> (N - 2)) + (b << (N / 2 + 1)))  \
    X(order, U, U, N, 1, ORDERS(a, b))                                                                                 \
    X(signed_order, S, U, N, 1, ORDERS(a, b))                                                                          \
    X(minimum, U, U, N, 1, a < b ? a : b)                                                                              \
    X(signed_maximum, S, U, N, 1, a > b ? a : b)                                                                       \
    X(magnitude, U, U, N, 1, ((S)a < 0 ? -a : a) + b)                                                                  \
    X(saturating, U, U, N, 1, (U)(a + b) < a ? (U)-1 : a > b ? a - b : 0)                                              \
    X(extensions, U, U, N, 1, (U)(i8)a + (U)(u16)b + (U)(i32)(a ^ b))

#define CALL(name, T, U, N, condition, expression) check_##name##_##N();
#define WIDTH(S, U, N)                                                                                                 \
    OPERATIONS(BINARY, S, U, N)                                                                                        \
    void check_##N(void) { OPERATIONS(CALL, S, U, N) }
