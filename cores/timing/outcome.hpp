#pragma once

#include "cores/timing/access_outcome.hpp"
#include "cores/timing/parameters.hpp"
#include "cores/timing/small_event_counts.hpp"

namespace pmusim {

/// An Outcome is what happened to one instruction, as far as that bears on time and events.
struct Outcome {
    bool skipped = false;
    bool taken = false;
    bool mispredicted = false;
    AccessOutcome fetch;
    AccessOutcome data;
};

/// Returns how many times an aligned access uses the path to the data cache.
u32 beats_of(const MemoryUse& memory, const CoreTiming& timing);

/// Adds the instruction's events that do not depend on the pipeline's state, except those of the L2.
void count_events(const Instruction& instruction, const Outcome& outcome, const CoreTiming& timing,
                  SmallEventCounts& counts);

void count_l2_events(const Outcome& outcome, SmallEventCounts& counts);

/// Returns an outcome in which every access misses and a branch is mispredicted.
Outcome worst_outcome(const Instruction& instruction, const CoreTiming& timing);

/// Returns, for each event but the `time_events`, a count that the instruction cannot exceed with an outcome
/// that is no worse than `worst`. BlockRunner relies on this not to pass an overflow. An event needs a line
/// of its own here only if count_events() and count_l2_events() do not give its highest count for `worst`.
SmallEventCounts most_events(const Instruction& instruction, const Outcome& worst, const CoreTiming& timing);

}  // namespace pmusim
