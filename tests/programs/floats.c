// Arithmetic and comparisons of floats, with both zeros, infinities and NaN.

#include "digest.h"
#include <math.h>

double samples[] = {0.0, -0.0, 1, -1, 0.5, -2.5, 0.1, 3, 1e-45, 5e-324, 16777217, 3.4e38, -1e308, INFINITY, -INFINITY, NAN};

#define OPERATION(T, name, expression)                                                                                 \
    OPAQUE T name##_##T(T a, T b) { return expression; }                                                               \
    void check_##name##_##T(void) {                                                                                    \
        for (int i = 0; i < COUNT(samples); i++)                                                                       \
            for (int j = 0; j < COUNT(samples); j++) mix_float(name##_##T(samples[i], samples[j]));                    \
        report(#name " " #T);                                                                                          \
    }
#define CALL(T, name, expression) check_##name##_##T();

// A test is selected differently as a value, as a choice and as a branch.
#define TEST(X, T, name, test)                                                                                         \
    X(T, name##_value, (mix(test), 0)) X(T, name##_choice, (test) ? a : b) X(T, name##_branch, (test) ? (mix(7), a) : 2)
#define BOTH_WAYS(X, T, name, test) TEST(X, T, name, test) TEST(X, T, not_##name, !(test))

// Adding zero hides which of two zeros `fmin` and `fmax` pick.
#define ALL(X, T, f)                                                                                                   \
    X(T, add, a + b) X(T, subtract, a - b) X(T, multiply, a * b) X(T, divide, a / b) X(T, negate, -a)                  \
    X(T, multiply_add, a * b + a) X(T, constants, (a + 0) * 2 - b / 3) X(T, remainder, fmod##f(a, b))                  \
    X(T, magnitude, fabs##f(a)) X(T, sign, isnan(b) ? a : copysign##f(a, b)) X(T, root, sqrt##f(a))                    \
    X(T, down, floor##f(a)) X(T, up, ceil##f(a)) X(T, toward_zero, trunc##f(a)) X(T, nearest, round##f(a))             \
    X(T, least, fmin##f(a, b) + 0) X(T, most, fmax##f(a, b) + 0) X(T, fused, fma##f(a, b, a))                          \
    X(T, classes, !!isinf(a) + 2 * !!isfinite(a) + 4 * !!isnormal(a) + 8 * (a == a && signbit(a)))                     \
    X(T, class, fpclassify(a))                                                                                         \
    BOTH_WAYS(X, T, equal, a == b) BOTH_WAYS(X, T, less, a < b) BOTH_WAYS(X, T, at_most, a <= b)                       \
    BOTH_WAYS(X, T, greater, a > b) BOTH_WAYS(X, T, at_least, a >= b) BOTH_WAYS(X, T, unordered, isunordered(a, b))    \
    BOTH_WAYS(X, T, apart, islessgreater(a, b))

ALL(OPERATION, float, f)
ALL(OPERATION, double, )

int main(void) {
    ALL(CALL, float, f)
    ALL(CALL, double, )
}
