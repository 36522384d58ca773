#include "runtime/patterns.h"

enum { page_words = 4096 / sizeof(uint32_t) };

static _Alignas(4096) volatile uint32_t buffer[most_kib * kib / sizeof(uint32_t)];

NOINLINE void stream(unsigned long words) {
    for (unsigned long index = 0; index < words; ++index) {
        keep(buffer[index]);
    }
}

int workload_main(int argc, char** argv) {
    const char* usage = "stream [KIB, up to 65536] [PASSES]";
    const unsigned long words = count_argument(argc, argv, 1, 4096, most_kib, usage) * kib / sizeof buffer[0];
    const unsigned long passes = count_argument(argc, argv, 2, 4, UINT32_MAX, usage);
    // Pages that were never written are all one page of zeros.
    for (unsigned long index = 0; index < words; index += page_words) {
        buffer[index] = 1;
    }
    for (unsigned long pass = 0; pass < passes; ++pass) {
        stream(words);
    }
    return 0;
}
