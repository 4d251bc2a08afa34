// The half of a program that uses library.c.

#include <stdio.h>

extern int counter;
int advance(int (*step)(int));
const char *name_of(int index);
int *address_of_counter(void);
void *address_of_advance(void);
double scaled(int kind, double x);
int absent_or(int otherwise);

// Nothing defines these. A hidden one is `dso_local`, and its address must still be null.
extern int absent_variable __attribute__((weak));
extern int absent_hidden __attribute__((weak, visibility("hidden")));
int absent_function(void) __attribute__((weak));

int replaced(void) { return 100; }
static int doubled(int x) { return 2 * x; }

int main(void) {
    counter++;
    int advanced = advance(doubled);
    printf("%d %d %s %g\n", advanced, counter, name_of(2), scaled(1, scaled(0, 3)));
    printf("same addresses: %d %d\n", address_of_counter() == &counter, address_of_advance() == advance);
    int called = absent_function ? absent_function() : -1;
    printf("weak: %d %d %d %d\n", &absent_variable != 0, &absent_hidden != 0, called, absent_or(7));
}
