// Atomic and volatile accesses, which may be neither merged nor moved out of a loop.

#include "digest.h"
#include <pthread.h>
#include <sched.h>

#define ACCESSES(T)                                                                                                    \
    T cell_##T;                                                                                                        \
    OPAQUE void access_##T(T value) {                                                                                  \
        __atomic_store_n(&cell_##T, value, __ATOMIC_RELAXED), mix(__atomic_load_n(&cell_##T, __ATOMIC_RELAXED));       \
        __atomic_store_n(&cell_##T, ~value, __ATOMIC_RELEASE), mix(__atomic_load_n(&cell_##T, __ATOMIC_ACQUIRE));      \
        __atomic_store_n(&cell_##T, value, __ATOMIC_SEQ_CST), mix(__atomic_load_n(&cell_##T, __ATOMIC_SEQ_CST));       \
        __atomic_thread_fence(__ATOMIC_SEQ_CST), __atomic_signal_fence(__ATOMIC_SEQ_CST), mix(value);                  \
    }
ACCESSES(i8)
ACCESSES(u16)
ACCESSES(i32)
ACCESSES(u64)

double shared_float;
int ready, message;

void *produce(void *unused) {
    sched_yield();
    message = 42;
    __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
    return unused;
}

int main(void) {
    EACH_EDGE(i) access_i8(edge(i, 8)), access_u16(edge(i, 16)), access_i32(edge(i, 32)), access_u64(edge(i, 64));
    report("integers");

    double written = 2.5, read;
    __atomic_store(&shared_float, &written, __ATOMIC_SEQ_CST), __atomic_load(&shared_float, &read, __ATOMIC_SEQ_CST);
    mix_float(read);
    report("float");

    pthread_t producer;
    if (pthread_create(&producer, 0, produce, 0)) return 1;
    while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) {}
    printf("%d\n", message);
    return pthread_join(producer, 0);
}
