// Aliases, weak symbols, constructors, sections and initialisers that need relocations.

#include "digest.h"

int original(int x) { return x + 1; }
int other_name(int) __attribute__((alias("original")));
int weak_name(int) __attribute__((weak, alias("original")));
int numbers[4] = {1, 2, 3, 4};
extern int same_numbers[4] __attribute__((alias("numbers")));

extern int missing_variable __attribute__((weak));
extern void missing_function(void) __attribute__((weak));
__attribute__((weak)) int replaceable = 5;
__attribute__((common)) int tentative;
__attribute__((visibility("hidden"))) int hidden = 6;
__attribute__((visibility("protected"))) int protected = 7;
_Alignas(256) char aligned[3] = "ab";
char zeros[1 << 20];

__attribute__((section("entries"), used)) static int first_entry = 30;
__attribute__((section("entries"), used)) static int second_entry = 12;
extern int __start_entries[], __stop_entries[];

struct Node {
    char tag;
    const struct Node *next;
    int *inside;
    int (*function)(int);
    const char *text;
    double real;
    i128 wide;
} const nodes[] = {{'a', nodes + 1, numbers + 3, original, "quote\" \\ \n \xff" + 1, -0.0, -2},
                   {'b', nodes, &missing_variable, other_name, "", 1e300, (i128)3 << 70}};
int (*from_the_library)(const char *) = puts;

__attribute__((constructor(300))) static void second(void) { puts("constructor 300"); }
__attribute__((constructor)) static void third(void) { puts("constructor"); }
__attribute__((constructor(200))) static void first(void) { puts("constructor 200"); }
__attribute__((destructor(200))) static void last(void) { puts("destructor 200"); }
__attribute__((destructor)) static void next_to_last(void) { puts("destructor"); }

OPAQUE void visit(const struct Node *node) {
    mix(node->tag), mix(node->next->tag), mix(node->inside ? *node->inside : -1), mix(node->function(4));
    mix_bytes(node->text, strlen(node->text)), mix_float(node->real), mix_wide(node->wide);
}

OPAQUE uintptr_t address_of(void *pointer) { return (uintptr_t)pointer; }

int main(void) {
    printf("aliases %d %d %d\n", other_name(1), weak_name(2), address_of(same_numbers) == address_of(numbers));
    if (missing_function) missing_function();
    printf("weak %d %d %d\n", &missing_variable == 0, missing_function == 0, replaceable);
    printf("data %d %d %d %d %d\n", tentative, hidden, protected, (int)(address_of(aligned) % 256), zeros[sizeof zeros - 1]);
    int sum = 0;
    for (int *entry = __start_entries; entry < __stop_entries; entry++) sum += *entry;
    printf("section %d\n", sum);
    visit(nodes), visit(nodes + 1);
    report("initialisers");
    from_the_library(from_the_library == puts ? "one address" : "two addresses");
}
