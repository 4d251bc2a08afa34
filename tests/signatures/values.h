// What a generated caller and callee share. Both work out each value from its number, so each can check the other.

#include <stdarg.h>
#include <stdio.h>

typedef unsigned __int128 u128;

// Not known to the compiler, so a narrow value is cut from a wide one and has stray bits above it.
static volatile unsigned long seed = 0x9e3779b97f4a7c15;

__attribute__((noinline)) static u128 bits(int number) {
    unsigned long low = seed * (2 * number + 1);
    return (u128)(low * seed) << 64 | (low ^ low >> 31);
}

#define VALUE(place, number)                                                                                           \
    _Generic((place), _Bool: bits(number) & 1, float: (short)bits(number) / 8.0f, double: (int)bits(number) / 8.0,    \
             long double: (long)bits(number) / 8.0L, default: (__typeof__(place))bits(number))

__attribute__((noinline)) static void expect(int holds, const char *function, const char *place) {
    if (!holds) printf("%s: %s is wrong\n", function, place);
}

#define SET(place, number) place = VALUE(place, number)
#define CHECK(place, number) expect(place == VALUE(place, number), __func__, #place)
