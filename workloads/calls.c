#include "runtime/runtime.h"

// The functions call each other in turn, so that a return stack that is too short predicts wrongly.
#define CALLER(name, next)                    \
    NOINLINE void name(unsigned long depth) { \
        if (depth > 1) {                      \
            next(depth - 1);                  \
        }                                     \
        keep(depth);                          \
    }

void first(unsigned long depth);
CALLER(third, first)
CALLER(second, third)
CALLER(first, second)

int workload_main(int argc, char** argv) {
    const char* usage = "calls [DEPTH, up to 10000] [ROUNDS]";
    const unsigned long depth = count_argument(argc, argv, 1, 4, 10000, usage);
    for (unsigned long rounds = count_argument(argc, argv, 2, 100000, UINT32_MAX, usage); rounds > 0;
         --rounds) {
        first(depth);
    }
    return 0;
}
