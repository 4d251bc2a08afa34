// Every atomic update at every size and order, alone and then from several threads.

#include <pthread.h>
#include <stdio.h>

#define SHOW(old, cell) printf(" %llx/%llx", (unsigned long long)(old), (unsigned long long)(cell))
#define UPDATE(name, order) old = __atomic_##name(&cells[1], x, order), SHOW(old, cells[1]), x = x * 37 + 11;

#define UPDATES(function, T, order)                                                                                    \
    __attribute__((noinline)) void function(T x) {                                                                     \
        static T cells[3] = {-1, 0x5a, -1};                                                                            \
        T old;                                                                                                         \
        UPDATE(fetch_add, order) UPDATE(fetch_xor, order) UPDATE(fetch_sub, order) UPDATE(fetch_and, order)            \
        UPDATE(fetch_or, order) UPDATE(fetch_nand, order) UPDATE(exchange_n, order) UPDATE(add_fetch, order)           \
        for (int round = 0; round < 2; round++) {                                                                      \
            printf(" %d", __atomic_compare_exchange_n(&cells[1], &old, x, 0, order, __ATOMIC_RELAXED));                \
            SHOW(old, cells[1]);                                                                                       \
            old = round ? old : cells[1] ^ 1;                                                                          \
            printf(" %d", __sync_bool_compare_and_swap(&cells[1], old, x + 1));                                        \
            old = __atomic_load_n(&cells[1], __ATOMIC_ACQUIRE);                                                        \
        }                                                                                                              \
        __atomic_store_n(&cells[1], x, order);                                                                         \
        SHOW(cells[0] & cells[2], __atomic_load_n(&cells[1], order));                                                  \
        puts("");                                                                                                      \
    }                                                                                                                  \
    __attribute__((noinline)) void function##_limits(T x) {                                                            \
        static T cells[2] = {0, 5};                                                                                    \
        T old;                                                                                                         \
        UPDATE(fetch_max, order) UPDATE(fetch_min, order) UPDATE(fetch_min, order) UPDATE(fetch_max, order) puts("");  \
    }

UPDATES(bytes, signed char, __ATOMIC_SEQ_CST)
UPDATES(relaxed_bytes, unsigned char, __ATOMIC_RELAXED)
UPDATES(halves, unsigned short, __ATOMIC_SEQ_CST)
UPDATES(words, unsigned, __ATOMIC_RELAXED)
UPDATES(longs, unsigned long, __ATOMIC_SEQ_CST)
UPDATES(wides, unsigned __int128, __ATOMIC_SEQ_CST)

enum { THREADS = 3, ROUNDS = 20000 };
static long sum, plain;
static unsigned char toggles, lock;
static _Atomic double halves_added;
static _Thread_local int own = 5, zeroed[3];
_Thread_local long exported __attribute__((aligned(64))) = 7;

static void *work(void *result) {
    for (int round = 0; round < ROUNDS; round++) {
        __atomic_fetch_add(&sum, 3, __ATOMIC_RELAXED);
        __atomic_fetch_xor(&toggles, round, __ATOMIC_ACQ_REL);
        halves_added += 0.5;
        while (__atomic_test_and_set(&lock, __ATOMIC_RELAXED)) sched_yield();
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        plain++;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        __atomic_thread_fence(__ATOMIC_RELEASE);
        __atomic_clear(&lock, __ATOMIC_RELAXED);
        own++, zeroed[round % 3]++, exported += 2;
    }
    *(long *)result = own + zeroed[1] + exported + (long)&exported % 64;
    return 0;
}

int main(void) {
    for (unsigned long x = 0x81; x; x <<= 15) {
        bytes(x), relaxed_bytes(x + 3), halves(~x), words(x | 9), longs(x), wides(-x);
        bytes_limits(x), relaxed_bytes_limits(x), halves_limits(x), words_limits(x), longs_limits(x), wides_limits(x);
    }
    pthread_t threads[THREADS];
    long results[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, &results[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0), printf("%ld\n", results[i]);
    printf("%ld %ld %d %g %d %ld\n", sum, plain, toggles, (double)halves_added, own, exported);
}
