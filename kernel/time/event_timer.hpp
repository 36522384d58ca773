#pragma once

#include "cores/processor.hpp"

namespace pmusim {

/// The driver of a timer that each CPU has, and that interrupts it once.
class EventTimer {
public:
    virtual ~EventTimer() = default;

    virtual u32 line() const = 0;
    /// Prepares this CPU's timer, if reset leaves anything to do.
    virtual void start(Processor& /*cpu*/) {}
    /// A delay beyond the timer's range ends early.
    virtual void arm(Processor& cpu, Nanoseconds delay) = 0;
    virtual void disarm(Processor& cpu) = 0;
    /// Returns false if the interrupt was not the timer's. A driver whose line is never shared need not look.
    virtual bool acknowledge(Processor& cpu) = 0;
};

}  // namespace pmusim
