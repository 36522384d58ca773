#include "runtime/runtime.h"

int workload_main(int argc, char** argv) {
    static _Alignas(16) char blocks[2][16];
    for (unsigned long turns = count_argument(argc, argv, 1, 100000000, UINT32_MAX, "block-copy [TURNS]");
         turns > 0; --turns) {
        copy_16_bytes(blocks[0], blocks[1]);
    }
    return 0;
}
