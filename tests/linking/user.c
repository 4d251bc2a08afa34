// The half of a program that uses library.c.

#include <stdio.h>

extern int counter;
int advance(int (*step)(int));
const char *name_of(int index);
int *address_of_counter(void);
void *address_of_advance(void);
double scaled(int kind, double x);

int replaced(void) { return 100; }
static int doubled(int x) { return 2 * x; }

int main(void) {
    counter++;
    int advanced = advance(doubled);
    printf("%d %d %s %g\n", advanced, counter, name_of(2), scaled(1, scaled(0, 3)));
    printf("same addresses: %d %d\n", address_of_counter() == &counter, address_of_advance() == advance);
}
