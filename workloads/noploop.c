#include "runtime/runtime.h"

static void finish(int signal) {
    (void)signal;
    exit_with(0);
}

NOINLINE _Noreturn void noploop(void) {
    for (;;) {
    }
}

int workload_main(int argc, char** argv) {
    const uint64_t microseconds_per_second = 1000000;
    set_alarm(number_argument(argc, argv, 1, microseconds_per_second, 0, "noploop SECONDS"), finish);
    noploop();
}
