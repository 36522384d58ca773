#pragma once

#include "cores/profile/call_stack.hpp"
#include "cores/profile/function_counts.hpp"
#include "cores/profile/overflow_log.hpp"

namespace pmusim {

/// What a profiler can see inside a core, and no hardware would tell it. It changes nothing that the core
/// does.
struct Instrumentation {
    explicit Instrumentation(const EventTotals& totals) : counts(totals.kernel) {}

    /// The core fills in `counts` and `overflows` only with this, which is set before any code runs.
    FunctionMap* functions = nullptr;
    /// That of the running thread, if its calls are followed.
    CallStack* calls = nullptr;
    FunctionCounts counts;
    OverflowLog overflows;
    Progress at_last_exception;
    u64 idle_cycles = 0;
};

}  // namespace pmusim
