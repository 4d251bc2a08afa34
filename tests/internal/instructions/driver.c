// Reads trials, each the index of a stub and a state, and writes the state that each leaves. See trampoline.rs.

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

unsigned __int128 state[CELLS];
extern void *stubs[];
void run(void *stub);

// The number of states written tells which trial crashed.
static void crash(int number) {
    fflush(stdout);
    _exit(128 + number);
}

int main(void) {
    void *window = mmap((void *)WINDOW, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (window != (void *)WINDOW) {
        fputs("the window's address is taken\n", stderr);
        return 1;
    }
    int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) signal(signals[i], crash);

    size_t size = (CELLS - MEMORY) * sizeof *state;
    unsigned __int128 stub;
    while (fread(&stub, sizeof stub, 1, stdin) && fread(state, sizeof state, 1, stdin)) {
        memcpy(window, state + MEMORY, size);
        run(stubs[stub]);
        memcpy(state + MEMORY, window, size);
        fwrite(state, sizeof state, 1, stdout);
    }
}
