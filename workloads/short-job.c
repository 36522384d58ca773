#include "runtime/patterns.h"

// Fitted, so that the default comes to the instructions and cycles that `ls /` took on a Malta.
enum {
    default_entries = 64,
    node_count = 256 * kib / sizeof(struct node),
    lookup_steps = 250,
    compare_turns = 550
};

static struct node nodes[node_count];

int workload_main(int argc, char** argv) {
    unsigned long entries = count_argument(argc, argv, 1, default_entries, UINT32_MAX, "short-job [ENTRIES]");
    link_at_random(nodes, node_count);
    for (; entries > 0; --entries) {
        chase(&nodes[entries % node_count], lookup_steps);
        branch_on_bits(compare_turns, 1);
        system_call(SYS_getpid, 0, 0, 0, 0);
    }
    return 0;
}
