#include "runtime/runtime.h"

int workload_main(int argc, char** argv) {
    const unsigned long turns = count_argument(argc, argv, 1, 100000000, UINT32_MAX, "stack-loop [TURNS]");
    for (volatile unsigned long index = 0; index < turns; ++index) {
    }
    return 0;
}
