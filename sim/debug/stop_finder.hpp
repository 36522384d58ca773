#pragma once

#include "cores/core.hpp"
#include "cores/engine/core_debugger.hpp"
#include "sim/debug/orders.hpp"

namespace pmusim::debug {

/// Decides when the whole machine runs, and when it stands still.
class RunControl {
public:
    virtual ~RunControl() = default;

    virtual const Orders& orders() const = 0;
    /// Returns when the machine is to run again, with whether a core must be interrupted for that.
    virtual bool stop(const Stop& stop) = 0;
    /// Whether gdb has asked for a stop. It costs a system call.
    virtual bool is_interrupted() = 0;
};

/// Follows one core, and stops the machine where the orders say.
class StopFinder final : private CoreDebugger, private AccessObserver {
public:
    StopFinder(Core& core, Target& target, RunControl& control);

    /// Call it whenever the orders may have changed.
    void take_orders();

private:
    /// What the core's blocks have been marked for.
    struct Following {
        std::set<u64> breakpoints;
        bool all_instructions = false;
        bool accesses = false;

        bool operator==(const Following&) const = default;
    };

    bool follows(u64 start, u64 end) const override;
    AccessObserver* access_observer() override;
    Verdict before_instruction() override;
    Verdict after_instruction() override;
    void observe(u64 physical_address, unsigned size, Access access) override;

    /// The core's, if gdb may hear of it.
    std::optional<ThreadId> resumed_thread();
    /// The first of the watchpoint's bytes that is in the range.
    std::optional<u64> first_hit(ThreadId thread, const Watchpoint& watchpoint, u64 physical_address,
                                 unsigned size);
    Verdict stop(const Stop& stop);

    Core& core_;
    Target& target_;
    RunControl& control_;
    Following following_;
    /// Of the instruction that is running.
    Location location_;
    /// For a stop in the middle of that instruction.
    bool owes_interrupt_ = false;
    u64 instructions_ = 0;
};

}  // namespace pmusim::debug
