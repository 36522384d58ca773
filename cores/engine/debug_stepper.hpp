#pragma once

#include "cores/engine/core_debugger.hpp"
#include "cores/engine/stepper.hpp"

namespace pmusim {

/// A DebugStepper steps the instructions that a debugger follows, and calls the debugger before and after
/// each. All other code runs at full speed.
class DebugStepper {
public:
    DebugStepper(Cpu& cpu, BlockCache& blocks, Slice& slice, Stepper& stepper, const EventTotals& totals)
        : cpu_(cpu), blocks_(blocks), slice_(slice), stepper_(stepper), totals_(totals) {}

    /// The caller drops all blocks, because a block learns whether it is followed when it is decoded.
    void attach(CoreDebugger& debugger);
    bool is_attached() const { return debugger_ != nullptr; }

    /// Deals with the next instruction, which the debugger may keep from running. Returns false, with nothing
    /// run, if the debugger does not follow it.
    bool step();

private:
    Cpu& cpu_;
    BlockCache& blocks_;
    Slice& slice_;
    Stepper& stepper_;
    const EventTotals& totals_;
    CoreDebugger* debugger_ = nullptr;
};

}  // namespace pmusim
