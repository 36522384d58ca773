#pragma once

#include "cores/timing/access_outcome.hpp"
#include "cores/timing/parameters.hpp"

namespace pmusim {

/// What happened to one instruction, as far as it bears on time and events.
struct Outcome {
    bool skipped = false;
    bool taken = false;
    bool mispredicted = false;
    AccessOutcome fetch;
    AccessOutcome data;
};

/// The events of a few instructions.
using SmallEventCounts = EventArray<u32>;

/// The events that count time, which the pipeline supplies. None grows faster than cycles do.
inline constexpr EventSet time_events =
    set_of(Event::cycles) | set_of(Event::fetch_stall_cycles) | set_of(Event::load_stall_cycles) |
    set_of(Event::store_stall_cycles) | set_of(Event::itlb_stall_cycles) | set_of(Event::dtlb_stall_cycles) |
    set_of(Event::operand_stall_cycles) | set_of(Event::address_stall_cycles) |
    set_of(Event::mispredict_stall_cycles) | set_of(Event::empty_cycles) | set_of(Event::single_issue_cycles);

/// How many times an aligned access uses the path to the data cache.
u32 beats_of(const MemoryUse& memory, const CoreTiming& timing);

/// Adds every event that does not depend on the pipeline's state, but those of the L2.
void tally_events(const Instruction& instruction, const Outcome& outcome, const CoreTiming& timing,
                  SmallEventCounts& tally);

void tally_l2_events(const Outcome& outcome, SmallEventCounts& tally);

/// Everything goes wrong that can.
Outcome worst_outcome(const Instruction& instruction, const CoreTiming& timing);

/// For each event but the `time_events`, a number that the instruction cannot exceed with an outcome that is
/// no worse than `worst`.
SmallEventCounts most_events(const Instruction& instruction, const Outcome& worst, const CoreTiming& timing);

}  // namespace pmusim
