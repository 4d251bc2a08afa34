#include <pthread.h>
#include <stdio.h>

extern _Thread_local long shared_count;
extern _Thread_local int at_load;
double count(long, long, double, double);
int chosen(int), through_both(int), answer(void), first_answer(void);
__asm__(".symver first_answer, answer@V1");

static void *work(void *unused) {
    double first = count(3, 4, 1.5, 2), second = count(3, 1, 0.5, 8);
    printf("%g %g %ld %d\n", first, second, shared_count, at_load);
    return 0;
}

int main(void) {
    pthread_t thread;
    work(0), pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
    int (*volatile pointer)(int) = chosen;
    printf("%d %d %d %d\n", pointer(2), through_both(5), first_answer(), answer());
}
