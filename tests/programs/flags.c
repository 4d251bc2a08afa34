// Flags that are reused for a condition which they do not give, or overwritten while they are live.

#include "digest.h"

i64 cell;

#define CASE(name, S, U, body) OPAQUE S name##_##S(S a, S b) { S d = (U)a - (U)b, n = -(U)a, s = (U)a + (U)b; body; }
#define CHECK(name, S, U, body)                                                                                        \
    EACH_EDGE(i) EACH_EDGE(j) mix(name##_##S(edge(i, 8 * sizeof(S)), edge(j, 8 * sizeof(S)))), mix(cell);              \
    report(#name " " #S);
#define CASES(X, S, U)                                                                                                 \
    X(difference_positive, S, U, cell = d; return d > 0 ? a : 5)                                                       \
    X(difference_negative, S, U, cell = d; return d < 0 ? a : 5)                                                       \
    X(difference_and_order, S, U, cell = d; return a < b ? d : 0)                                                      \
    X(difference_and_reverse, S, U, cell = d; return (U)b < (U)a ? 0 : b)                                              \
    X(negation, S, U, cell = n; return n <= 0 ? b : 1)                                                                 \
    X(sum_zero, S, U, if (s == 0) mix(1); return s)                                                                    \
    X(carry, S, U, cell = s; return (U)s < (U)a)                                                                       \
    X(mask_sign, S, U, cell = a & b; return (S)(a & b) >= 0 ? 0 : s)                                                   \
    X(shift_by_zero, S, U, S t = (U)a << (b & 7); cell = t; return t ? a : b)                                          \
    X(zeros_between, S, U, cell = a < b ? 0 : s; return a < b ? d : 0)                                                 \
    X(call_between, S, U, int less = a < b; mix(less); return less ? s : d)                                            \
    X(store_between, S, U, int same = cell == a; cell = b; mix(0); return same ? s : n)
#define ALL(X) CASES(X, i8, u8) CASES(X, i16, u16) CASES(X, i32, u32) CASES(X, i64, u64)

ALL(CASE)

int main(void) {
    ALL(CHECK)
}
