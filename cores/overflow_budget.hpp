#pragma once

#include <algorithm>

#include "base/event_source.hpp"
#include "cores/engine/engine.hpp"
#include "cores/time_keeper.hpp"

namespace pmusim {

/// An OverflowBudget tells a core how far it may run before one of its PMU's counters overflows. Whoever adds
/// events to the totals must stop where an allowance is used up and call catch_up() there, so that the PMU
/// raises its interrupt at the right time.
class OverflowBudget {
public:
    OverflowBudget(Engine& engine, TimeKeeper& time) : engine_(engine), time_(time) {}

    void attach(EventConsumer& counters) { counters_ = &counters; }

    /// Asks the PMU for the allowances of code that runs at `level`. They are valid until the next call of
    /// this function or of take_headroom().
    const Budget& allowances(Level level);

    /// This is a quick test for kernel work that is about to be charged. It returns true if `cost` cannot use
    /// up any allowance. Otherwise the caller must look at allowances().
    bool take_headroom(const EventCounts& cost) {
        if (headroom_.left == 0) {
            refill_headroom();
        }
        headroom_.left -= std::min(headroom_.left, cost.sum(headroom_.events));
        return headroom_.left > 0;
    }
    /// Must be called when the PMU may have been programmed, and before the engine begins a slice.
    void forget_headroom() { headroom_ = {}; }

    /// Synchronises the core, and lets the PMU look at the totals. `level` is that of the code that has just
    /// run.
    void catch_up(Level level);

    Progress progress() const;

private:
    /// No allowance of the kernel's is used up while the sum of `events` grows by less than `left`. This
    /// saves asking the PMU for every piece of work. When `left` is 0, the PMU must be asked again.
    struct Headroom {
        CompactEventSet events = 0;
        u64 left = 0;
    };

    void refill_headroom();

    Engine& engine_;
    TimeKeeper& time_;
    EventConsumer* counters_ = nullptr;
    Budget budget_;
    Headroom headroom_;
};

}  // namespace pmusim
