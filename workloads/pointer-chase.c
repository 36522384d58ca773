#include "runtime/patterns.h"

static struct node nodes[most_kib * kib / sizeof(struct node)];

NOINLINE void pointer_chase(unsigned long steps) {
    chase(nodes, steps);
}

int workload_main(int argc, char** argv) {
    const char* usage = "pointer-chase [KIB, up to 65536] [STEPS]";
    const unsigned long bytes = count_argument(argc, argv, 1, 4096, most_kib, usage) * kib;
    const unsigned long steps = count_argument(argc, argv, 2, 1000000, UINT32_MAX, usage);
    link_at_random(nodes, bytes / sizeof(struct node));
    pointer_chase(steps);
    return 0;
}
