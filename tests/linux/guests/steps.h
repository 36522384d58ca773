// The guest program of the generated cases. Each of its arguments is a step: a name, and then options with
// commas between them, as in `open,type=0,config=1,pinned`.
#pragma once

#include <err.h>
#include <stdint.h>

enum { page_bytes = 4096, most_results = 32 };

/// What a step gives back. The program prints it after the step's errno.
struct results {
    int count;
    uint64_t values[most_results];
};

struct step_kind {
    const char* name;
    /// Returns a negative number if it failed, with errno set.
    long (*run)(const char* step, struct results* results);
};

/// Each table ends with an entry that has no name.
extern const struct step_kind work_steps[];
extern const struct step_kind event_steps[];

/// The value of a step's option. It is 1 for an option with no value, and `fallback` for a missing one.
int64_t option_or(const char* step, const char* name, int64_t fallback);

static inline int64_t option(const char* step, const char* name) {
    return option_or(step, name, 0);
}

static inline void add_result(struct results* results, uint64_t value) {
    results->values[results->count++] = value;
}

/// Ends the program if a call that must work has failed.
static inline void require(int holds, const char* call) {
    if (!holds) {
        err(1, "%s", call);
    }
}
