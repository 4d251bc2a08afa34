// Each file that includes this defines all of it, and the linker must keep one of each.

#include <cstdio>
#include <string>

#define OPAQUE __attribute__((noinline))

struct Noisy {
    const char *name;
    explicit Noisy(const char *name) : name(name) {}
    OPAQUE ~Noisy() { printf("~%s\n", name); }
};

template <class T> struct Fault {
    T value;
};

OPAQUE inline int counter() {
    static int calls = puts("counter starts") * 0;
    return ++calls;
}

template <class T> struct Registry {
    static int first;
};
template <class T> int Registry<T>::first = counter();

// It has a jump table and an exception table.
OPAQUE inline int choose(int which) {
    Noisy guard("choose");
    switch (which) {
    case 0: return counter();
    case 1: return puts("one");
    case 2: return putchar('2');
    case 3: return counter() * 100;
    case 4: return printf("%d\n", which);
    default: throw Fault<int>{which};
    }
}

int from_other(int which);
