// Runs each case of a generated module on the same operands, and prints a digest of what it stores.

#include <stdio.h>
#include <string.h>

typedef unsigned __int128 u128;
enum { ROOM = 512, OPERANDS = 3, ROUNDS = 48 };

extern const struct Case {
    const char *name;
    void (*run)(const void *operands, void *result);
    // Of a lane. An integer has no fraction.
    int bits, fraction;
} cases[];

static unsigned long state;

static unsigned long next(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state ^ state >> 29) * 0xbf58476d1ce4e5b9 >> 1 ^ state >> 33;
}

static u128 any_bits(void) { return (u128)next() << 65 ^ (u128)next() << 32 ^ next(); }

static u128 integer(int bits) {
    u128 sign = (u128)1 << (bits - 1), any = any_bits();
    u128 choices[] = {0, 1, -1, sign, sign - 1, any % 70, -(any % 300), any, any, any >> next() % 128};
    return choices[next() % 10];
}

// Never a signalling NaN, on which LLVM leaves several results open.
static u128 real(int bits, int fraction) {
    int explicit_one = bits == 80, largest = (1 << (bits - 1 - fraction)) - 1, bias = largest / 2;
    int exponents[] = {0, largest, next() % largest, bias, bias + next() % 8 - 2, (bias + next() % 260) % largest};
    int exponent = exponents[next() % 6], below = fraction - explicit_one;
    u128 digits[] = {0, any_bits() << (below - 3), any_bits(), -1};
    u128 significand = digits[next() % 4] % ((u128)1 << below);
    if (exponent == largest && significand) significand |= (u128)1 << (below - 1);
    if (explicit_one && exponent) significand |= (u128)1 << below;
    return (u128)(next() & 1) << (bits - 1) | (u128)exponent << fraction | significand;
}

// The reference needs this, and GCC's library has it only since version 13.
__attribute__((weak)) float __truncsfbf2(float x) {
    unsigned bits;
    memcpy(&bits, &x, 4);
    bits = (x != x ? bits | 0x400000 : bits + (bits >> 16 & 1) + 0x7fff) >> 16;
    memcpy(&x, &bits, 4);
    return x;
}

int main(void) {
    for (const struct Case *it = cases; it->name; it++) {
        unsigned long digest = state = 0;
        int bits = it->bits > 128 ? 64 : it->bits, size = bits > 64 ? 16 : bits / 8;
        for (int round = 0; round < ROUNDS; round++) {
            _Alignas(64) unsigned char operands[OPERANDS * ROOM] = {0}, result[ROOM];
            for (int at = 0; at < OPERANDS * ROOM; at += at % ROOM + size == 160 ? ROOM - 160 + size : size) {
                u128 lane = it->fraction ? real(bits, it->fraction) : integer(bits);
                // Equal operands, and wide integers with only some words, are too rare to leave to chance.
                if (at >= ROOM && next() % 6 == 0) memcpy(&lane, operands + at - ROOM, size);
                if (it->bits > 128 && at % ROOM / 8 > (round >> at / ROOM) % 8) lane = -(round / 24);
                memcpy(operands + at, &lane, size);
            }
            memset(result, 0x5a, ROOM);
            it->run(operands, result);
            for (int at = 0; at < ROOM; at += 8) {
                unsigned long word;
                memcpy(&word, result + at, 8);
                digest = (digest ^ word ^ digest >> 31) * 0x9e3779b97f4a7c15;
            }
        }
        printf("%s: %016lx\n", it->name, digest);
        fflush(stdout);
    }
}
