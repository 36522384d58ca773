#include "runtime/runtime.h"

enum { work_turns = 1000000 };

int workload_main(int argc, char** argv) {
    static const struct {
        long seconds, nanoseconds;
    } ten_milliseconds = {0, 10000000};
    for (unsigned long naps = count_argument(argc, argv, 1, 100, UINT32_MAX, "sleeper [NAPS]"); naps > 0;
         --naps) {
        count_down(work_turns);
        system_call(SYS_nanosleep, (long)&ten_milliseconds, 0, 0, 0);
    }
    return 0;
}
