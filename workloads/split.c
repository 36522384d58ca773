#include "runtime/runtime.h"

// A prime, so that a round shares no factor with a likely sampling period.
enum { turns_per_percent = 100003, default_rounds = 100 };

NOINLINE void fifty_percent(void) {
    count_down(50 * turns_per_percent);
}

NOINLINE void thirty_percent(void) {
    count_down(30 * turns_per_percent);
}

NOINLINE void fifteen_percent(void) {
    count_down(15 * turns_per_percent);
}

NOINLINE void five_percent(void) {
    count_down(5 * turns_per_percent);
}

int workload_main(int argc, char** argv) {
    for (uint64_t rounds = number_argument(argc, argv, 1, 1, default_rounds, "split [ROUNDS]"); rounds > 0;
         --rounds) {
        fifty_percent();
        thirty_percent();
        fifteen_percent();
        five_percent();
    }
    return 0;
}
