#include "shared.h"

int from_other(int which) {
    Noisy guard("other");
    return Registry<int>::first + choose(which);
}
