#pragma once

#include "cores/processor.hpp"

namespace pmusim {

/// The driver of a timer that each CPU has, and that interrupts it once.
class EventTimer {
public:
    virtual ~EventTimer() = default;

    virtual u32 line() const = 0;
    /// A delay beyond the timer's range ends early.
    virtual void arm(Processor& cpu, Nanoseconds delay) = 0;
    virtual void disarm(Processor& cpu) = 0;
    virtual void acknowledge(Processor& cpu) = 0;
};

}  // namespace pmusim
