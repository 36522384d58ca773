#include "runtime/runtime.h"

int workload_main(int argc, char** argv) {
    (void)argc;
    (void)argv;
    return 0;
}
