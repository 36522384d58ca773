#pragma once

#include <ctime>

#include <linux/perf_event.h>

#include "kernel/common/event_attributes.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process {

/// Reads a guest's perf_event_attr into the host's. Throws what Linux would for one that is malformed, and
/// EINVAL, with a word to the user, for one that asks for what the model lacks.
perf_event_attr read_perf_attributes(Call& call, u64 address);

/// The part that the perf core acts on.
EventAttributes core_attributes(const perf_event_attr& attr);

/// The model's TAI has no leap seconds, so it is the same as the real time.
constexpr bool is_wall_clock(int clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_TAI;
}

}  // namespace pmusim::process
