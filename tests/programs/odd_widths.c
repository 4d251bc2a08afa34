// Widths that no register has, whose upper bits must never show.

#include "arithmetic.h"

#define ODD(N) WIDTH(_BitInt(N), unsigned _BitInt(N), N)

ODD(7)
ODD(24)
ODD(33)
ODD(65)
ODD(127)

int main(void) {
    check_7(), check_24(), check_33(), check_65(), check_127();
}
