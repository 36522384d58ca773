#include "runtime/runtime.h"

NOINLINE void dummy_loop(unsigned long turns) {
    count_down(turns);
}

int workload_main(int argc, char** argv) {
    const unsigned long most_at_once = 1UL << 31;
    uint64_t turns = number_argument(argc, argv, 1, 1, 0, "dummy-loop ITERATIONS");
    for (; turns > most_at_once; turns -= most_at_once) {
        dummy_loop(most_at_once);
    }
    dummy_loop((unsigned long)turns);
    return 0;
}
