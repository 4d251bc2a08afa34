// Symbols that need the linker's or the loader's help. `user.c` uses them.

_Thread_local long shared_count = 10;
static _Thread_local char own[40] __attribute__((aligned(32)));
_Thread_local int at_load __attribute__((tls_model("initial-exec"))) = 5;

// The floats and the arguments must outlast the call that finds a variable.
double count(long a, long b, double x, double y) {
    double product = x * y;
    own[a] += b, at_load++;
    return product + x + (shared_count += own[a] + (long)own % 32);
}

static int triple(int x) { return 3 * x; }
static void *choose(void) { return triple; }
int chosen(int) __attribute__((ifunc("choose")));
static int chosen_here(int) __attribute__((ifunc("choose")));
int through_both(int x) { return chosen(x) + chosen_here(x); }

int old_answer(void) { return 1; }
int new_answer(void) { return 2; }
__asm__(".symver old_answer, answer@V1\n.symver new_answer, answer@@V2");

__attribute__((used, retain)) static const char kept[] = "retained text";
char unused_variable[] = "unused text";
int unused_function(void) { return 77; }
