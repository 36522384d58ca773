#pragma once

#include "base/bits.hpp"

namespace pmusim {

class AccessObserver;

/// A CoreDebugger is a debugger as one core sees it. It stops the machine by not returning from a call, so no
/// slice ends for it, and no result can depend on where it stops.
class CoreDebugger {
public:
    enum class Verdict : u8 {
        go_on,
        /// The machine was stopped, and the debugger may have changed anything.
        look_again,
        /// The machine was stopped, and the core must now take an interrupt at once.
        interrupt,
    };

    virtual ~CoreDebugger() = default;

    /// Returns whether the debugger may want to stop in [start, end). It is told only of the instructions in
    /// such ranges.
    virtual bool follows(u64 start, u64 end) const = 0;
    /// Returns the observer of the core's loads and stores, or null. If there is one, the debugger must
    /// follow every instruction.
    virtual AccessObserver* access_observer() = 0;

    virtual Verdict before_instruction() = 0;
    /// This is not called after an instruction that has trapped.
    virtual Verdict after_instruction() = 0;
};

}  // namespace pmusim
