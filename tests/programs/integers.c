// The integer types of standard C, and __int128.

#include "arithmetic.h"

WIDTH(i8, u8, 8)
WIDTH(i16, u16, 16)
WIDTH(i32, u32, 32)
WIDTH(i64, u64, 64)
WIDTH(i128, u128, 128)

int main(void) {
    check_8(), check_16(), check_32(), check_64(), check_128();
}
