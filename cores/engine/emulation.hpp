#pragma once

#include "base/events.hpp"
#include "cores/profile/function_map.hpp"

namespace pmusim {

/// An Emulation is what the kernel spends on an instruction that it emulates, from the exception to the
/// return.
struct Emulation {
    EventCounts cost;
    FunctionId routine = 0;

    /// Until the cost is known, every emulated instruction ends the slice with its trap.
    bool is_known() const { return cost[Event::cycles] != 0; }
};

}  // namespace pmusim
