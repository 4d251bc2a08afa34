// Without arguments, prints the addresses of its imports. With the address of a `main` and the files of the three
// segments of an image, maps those and runs it.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define BASE 0x1000000000
#define SEGMENT (64L << 20)

extern unsigned long imports[];

int main(int count, char **arguments) {
    if (count == 1) {
        for (unsigned long *import = imports; *import; import++) printf("%lu\n", *import);
        return 0;
    }
    const int protections[] = {PROT_READ | PROT_EXEC, PROT_READ, PROT_READ | PROT_WRITE};
    for (int segment = 0; segment < 3; segment++) {
        void *start = (void *)(BASE + segment * SEGMENT);
        int file = open(arguments[2 + segment], O_RDONLY);
        if (mmap(start, SEGMENT, protections[segment], MAP_PRIVATE | MAP_FIXED, file, 0) != start) return 1;
    }
    return ((int (*)(int, char **))strtoul(arguments[1], NULL, 10))(1, arguments);
}
