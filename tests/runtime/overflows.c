// Overflows a buffer, or a stack with a guard page that has usable memory below it. The argument says how.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))
enum { PAGE = 4096, BELOW = 100 * PAGE, ABOVE = 3 * PAGE };

static char *guard;
static volatile long length = 1, dynamic_size = 50000;

static void stop(int signal, siginfo_t *about, void *context) {
    char *at = about->si_addr;
    puts(signal == SIGABRT ? "smashed" : at >= guard && at < guard + PAGE ? "guard page" : "elsewhere");
    fflush(stdout), _exit(0);
}

OPAQUE void fill(volatile char *bytes) {
    for (long i = 0; i < length; i++) bytes[i] = 'x';
}

OPAQUE void few_pages(void) { char bytes[5 * PAGE + 100]; fill(bytes); }
OPAQUE void many_pages(void) { char bytes[60 * PAGE]; fill(bytes); }
OPAQUE void dynamic(void) { char bytes[dynamic_size]; fill(bytes); }

OPAQUE int buffer(void) {
    char small[3], bytes[24];
    fill(bytes), length = 1, fill(small);
    return small[0];
}

int main(int count, char **arguments) {
    static char signal_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, 0);
    struct sigaction action = {.sa_sigaction = stop, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, 0), sigaction(SIGABRT, &action, 0);
    int which = atoi(arguments[1]);
    if (which >= 24) {
        length = which, buffer();
    } else {
        guard = mmap(0, BELOW + PAGE + ABOVE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BELOW;
        mprotect(guard, PAGE, PROT_NONE);
        ucontext_t back, context;
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = ABOVE}, context.uc_link = &back;
        makecontext(&context, (void (*[])(void)){few_pages, many_pages, dynamic}[which], 0);
        swapcontext(&back, &context);
    }
    puts("unnoticed");
}
