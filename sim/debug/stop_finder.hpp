#pragma once

#include "cores/core.hpp"
#include "cores/engine/core_debugger.hpp"
#include "sim/debug/resume_request.hpp"

namespace pmusim::debug {

/// Decides when the whole machine runs, and when it is stopped.
class RunControl {
public:
    virtual ~RunControl() = default;

    virtual const ResumeRequest& resume_request() const = 0;
    /// Stops the machine, and returns when it is to run again. The result says whether the core must then be
    /// interrupted.
    virtual bool stop(const Stop& stop) = 0;
    /// Returns whether gdb has asked for a stop. It costs a system call.
    virtual bool is_interrupted() = 0;
};

/// Follows one core, and stops the machine at the breakpoints, watchpoints and steps that gdb has requested.
class StopFinder final : private CoreDebugger, private AccessObserver {
public:
    StopFinder(Core& core, Target& target, RunControl& control);

    /// This must be called whenever the resume request may have changed.
    void apply_request();

private:
    /// Says which instructions and accesses the core has been told to report.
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

    /// Returns the thread that is on the core, if gdb has resumed it.
    std::optional<ThreadId> resumed_thread();
    /// Returns the virtual address of the first watched byte that the access touches, if there is one.
    std::optional<u64> first_hit(ThreadId thread, const Watchpoint& watchpoint, u64 physical_address,
                                 unsigned size);
    Verdict stop(const Stop& stop);

    Core& core_;
    Target& target_;
    RunControl& control_;
    Following following_;
    /// This is the location of the instruction that is executing.
    Location location_;
    /// This is set if a stop in the middle of that instruction requires an interrupt after it.
    bool interrupt_pending_ = false;
    u64 instructions_ = 0;
};

}  // namespace pmusim::debug
