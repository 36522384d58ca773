#include "runtime/runtime.h"

enum { widest_path = 16 };

int workload_main(int argc, char** argv) {
    static _Alignas(2 * widest_path) char bytes[2 * widest_path];
    for (unsigned long turns = count_argument(argc, argv, 1, 100000, UINT32_MAX, "unaligned-loads [TURNS]");
         turns > 0; --turns) {
        load_word(&bytes[widest_path - 1]);
    }
    return 0;
}
