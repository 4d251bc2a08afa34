// Throws through destructors, in every shape of frame. `other.cpp` shares the inline functions of `shared.h`.

#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <vector>

#include "shared.h"

volatile long seed = 3;

struct Base {
    virtual ~Base() = default;
    virtual int code() const { return 1; }
};
struct Mixin {
    long padding = 77;
    virtual int other() const { return 2; }
};
namespace {
struct Derived : Base, Mixin {
    int other() const override { return padding; }
};
} // namespace

OPAQUE long fail(long kind) {
    switch (kind) {
    case 1: throw 42;
    case 2: throw std::runtime_error("text");
    case 3: throw Derived();
    case 4: throw 2.5;
    case 5: throw "literal";
    default: return kind * 7;
    }
}

OPAQUE long through_destructors(long kind) {
    Noisy first("first");
    long sum = fail(0);
    Noisy second("second");
    auto owned = std::make_unique<Noisy>("owned");
    return sum + fail(kind);
}

OPAQUE void by_type(long kind) {
    try {
        try {
            printf("returned %ld\n", through_destructors(kind));
        } catch (int number) {
            printf("int %d\n", number);
        } catch (const Mixin &mixin) {
            printf("mixin %d\n", mixin.other());
            throw;
        }
    } catch (const std::exception &fault) {
        printf("exception %s\n", fault.what());
    } catch (const Base &base) {
        printf("base %d\n", base.code());
    } catch (double number) {
        printf("double %g\n", number);
    } catch (...) {
        puts("something");
    }
}

// More values live into the handler than there are registers, and they differ at each call.
OPAQUE long under_pressure(long step) {
    long a = seed, b = seed * 3, c = seed * 5, d = seed * 7, e = seed * 11, f = seed * 13, g = seed * 17, h = seed * 19;
    long i = seed + 1, j = seed + 2, k = seed + 3, l = seed + 4, stage = 0;
    double x = seed * 0.5, y = seed * 0.25;
    __int128 wide = (__int128)seed << 70;
    try {
        a += fail(step == 0 ? 1 : 9), stage = 0x123456789abc;
        std::swap(a, b), std::swap(c, l), x += a, wide += b;
        c += fail(step == 1 ? 1 : 8), stage = 2;
        std::swap(d, e), std::swap(f, g), std::swap(x, y), wide *= c;
        for (int round = 0; round < 4; round++) {
            h += fail(step == 2 + round ? 1 : 10 + round), stage++;
            std::swap(h, i), std::swap(i, j), std::swap(j, k), y *= 1.5;
        }
    } catch (int number) {
        stage += number;
    }
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + stage +
           (long)(x * 13 + y * 14) + (long)(wide >> 64) + (long)wide;
}

OPAQUE long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long kind) {
    return a + b + c + d + e + f + g + h + i + fail(kind);
}

OPAQUE void touch(char *bytes, long length) { bytes[0] = bytes[length - 1] = length; }

OPAQUE long in_odd_frames(long kind) {
    alignas(64) char aligned[64];
    char large[70000], *dynamic = (char *)__builtin_alloca(seed * 3000);
    touch(aligned, 64), touch(large, sizeof large), touch(dynamic, seed * 3000);
    try {
        Noisy inner("odd");
        return many(1, 2, 3, 4, 5, 6, 7, 8, 9, kind);
    } catch (int number) {
        return number + aligned[63] + large[69999] + dynamic[0];
    }
}

struct Pair {
    long count;
    double share;
};
OPAQUE Pair pair(long kind) { return {fail(kind), kind * 0.5}; }

OPAQUE long double precise(long kind) { return fail(kind) / 3.0L; }

OPAQUE void retries() {
    for (long kind = 0; kind < 7; kind++) {
        try {
            Pair both = pair(kind);
            printf("%ld %g %.19Lg\n", both.count, both.share, precise(6 - kind));
        } catch (...) {
            printf("round %ld failed\n", kind);
        }
    }
}

OPAQUE void only_numbers(long kind) throw(int, double) { fail(kind); }
OPAQUE void never(long kind) noexcept { through_destructors(kind); }

thread_local std::string per_thread = "thread-local";

int main() {
    for (long kind = 0; kind <= 5; kind++) by_type(kind);
    for (long step = 0; step <= 6; step++) printf("%ld\n", under_pressure(step));
    for (long kind : {0, 1}) printf("%ld\n", in_odd_frames(kind));
    retries();
    try {
        std::map<int, std::vector<std::string>> table{{1, {"one"}}};
        std::function<std::string(int)> find = [&](int key) { return table.at(key).at(0); };
        std::cout << find(1) << ' ' << per_thread << std::endl;
        find(2);
    } catch (const std::out_of_range &) {
        puts("out of range");
    }
    try {
        from_other(9);
    } catch (const Fault<int> &fault) {
        printf("fault %d, %d %d\n", fault.value, counter(), Registry<int>::first + choose(seed));
    }
    std::set_unexpected([] { throw 7.5; });
    for (long kind : {1, 2}) {
        try {
            only_numbers(kind);
        } catch (int) {
            puts("allowed");
        } catch (double number) {
            printf("replaced by %g\n", number);
        }
    }
    std::set_terminate([] { puts("terminated"), exit(0); });
    try {
        never(1);
    } catch (...) {
        puts("not reached");
    }
    return 1;
}
