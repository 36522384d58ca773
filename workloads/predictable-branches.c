#include "runtime/patterns.h"

int workload_main(int argc, char** argv) {
    branch_on_bits(count_argument(argc, argv, 1, 1000000, UINT32_MAX, "predictable-branches [TURNS]"), 0);
    return 0;
}
