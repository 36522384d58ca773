#pragma once

#include "cores/processor.hpp"

namespace pmusim {

/// This is the interface to the driver of a one-shot timer, of which each CPU has its own. Models Linux's
/// `clock_event_device`.
class ClockEventDevice {
public:
    virtual ~ClockEventDevice() = default;

    virtual u32 line() const = 0;
    /// Prepares this CPU's timer, if reset leaves anything to do.
    virtual void start(Processor& /*cpu*/) {}
    /// Makes the timer interrupt after `delay`, or sooner if that is beyond its range. Models
    /// `clock_event_device::set_next_event`.
    virtual void arm(Processor& cpu, Nanoseconds delay) = 0;
    /// Stops the timer. Models `clock_event_device::set_state_oneshot_stopped`.
    virtual void disarm(Processor& cpu) = 0;
    /// Clears the interrupt, and returns false if the timer did not raise it. A driver whose line is never
    /// shared need not check.
    virtual bool acknowledge(Processor& cpu) = 0;
};

}  // namespace pmusim
