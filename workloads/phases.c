#include "runtime/patterns.h"

enum { node_count = 4096 * kib / sizeof(struct node), compute_turns = 20000000, chase_steps = 100000 };

static struct node nodes[node_count];

NOINLINE void compute_phase(void) {
    count_down(compute_turns);
}

NOINLINE void memory_phase(void) {
    chase(nodes, chase_steps);
}

int workload_main(int argc, char** argv) {
    unsigned long rounds = count_argument(argc, argv, 1, 10, UINT32_MAX, "phases [ROUNDS]");
    link_at_random(nodes, node_count);
    for (; rounds > 0; --rounds) {
        compute_phase();
        memory_phase();
    }
    return 0;
}
