#pragma once

#include "base/bits.hpp"

namespace pmusim {

class AccessObserver;

/// A debugger as one core sees it. It stops the machine by not returning from a call, so no slice ends for
/// it, and no result can depend on where it stops.
class CoreDebugger {
public:
    enum class Verdict : u8 {
        go_on,
        /// The machine has stood still, and anything may have been changed.
        look_again,
        /// Likewise, and the core is to take an interrupt at once.
        interrupt,
    };

    virtual ~CoreDebugger() = default;

    /// Whether it may want to stop in [start, end). It hears only of the instructions of such stretches.
    virtual bool follows(u64 start, u64 end) const = 0;
    /// What is to see the core's loads and stores, if anything. Every instruction must then be followed.
    virtual AccessObserver* access_observer() = 0;

    virtual Verdict before_instruction() = 0;
    /// Not after one that has trapped.
    virtual Verdict after_instruction() = 0;
};

}  // namespace pmusim
