// The half of a program that also serves as a shared library.

int counter = 40;
static const char *const names[] = {"zero", "one", "two"};

// The other half has its own, which must win even for calls from here.
__attribute__((weak)) int replaced(void) { return -1; }

int advance(int (*step)(int)) { return counter = step(counter) + replaced(); }
const char *name_of(int index) { return names[index]; }
int *address_of_counter(void) { return &counter; }
void *address_of_advance(void) { return advance; }

// Nothing defines this.
int absent_from_library(void) __attribute__((weak));
int absent_or(int otherwise) { return absent_from_library ? absent_from_library() : otherwise; }

double scaled(int kind, double x) {
    switch (kind) {
    case 0: return x * 1.5;
    case 1: return x + 0.25;
    case 2: return x / counter;
    case 3: return -x;
    case 4: return x * x;
    default: return 0;
    }
}
