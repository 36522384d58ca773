#include "runtime/runtime.h"

int workload_main(int argc, char** argv) {
    for (unsigned long calls = count_argument(argc, argv, 1, 100000, UINT32_MAX, "system-calls [CALLS]");
         calls > 0; --calls) {
        system_call(SYS_getpid, 0, 0, 0, 0);
    }
    return 0;
}
