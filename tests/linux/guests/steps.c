// Runs the steps in order, and prints a line for each: `step`, its number and name, its errno, and its
// results.
#define _GNU_SOURCE
#include "steps.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t option_or(const char* step, const char* name, int64_t fallback) {
    const size_t length = strlen(name);
    for (const char* comma = strchr(step, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        if (strcspn(comma + 1, ",=") == length && strncmp(comma + 1, name, length) == 0) {
            const char* end = comma + 1 + length;
            return *end == '=' ? strtoll(end + 1, NULL, 0) : 1;
        }
    }
    return fallback;
}

static const struct step_kind* find_kind(const struct step_kind* kind, const char* step) {
    const size_t length = strcspn(step, ",");
    for (; kind->name != NULL; ++kind) {
        if (strlen(kind->name) == length && strncmp(kind->name, step, length) == 0) {
            return kind;
        }
    }
    return NULL;
}

int main(int argc, char** argv) {
    // Output waits until the end, because a write costs the two kernels different amounts of work.
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    for (int index = 1; index < argc; ++index) {
        const char* step = argv[index];
        const struct step_kind* kind = find_kind(work_steps, step) ?: find_kind(event_steps, step);
        if (kind == NULL) {
            fprintf(stderr, "steps: there is no step '%s'\n", step);
            return 2;
        }
        struct results results = {0};
        const char* outcome = kind->run(step, &results) < 0 ? strerrorname_np(errno) : "ok";
        printf("step %d %s %s", index - 1, kind->name, outcome);
        for (int result = 0; result < results.count; ++result) {
            printf(" %" PRIu64, results.values[result]);
        }
        printf("\n");
    }
    return 0;
}
