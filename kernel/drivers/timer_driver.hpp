#pragma once

#include <algorithm>

#include "kernel/common/platform.hpp"
#include "kernel/time/clock_event_device.hpp"

namespace pmusim {

/// This base of all timer drivers holds the board's description of the timer.
class TimerDriver : public ClockEventDevice {
public:
    explicit TimerDriver(const Platform::Timer& timer) : timer_(timer) {}

    u32 line() const final { return timer_.interrupt; }

protected:
    u64 address_of(u32 offset) const { return timer_.address + offset; }

    /// Converts a delay to ticks of the timer, within its limits. Models the conversion in Linux's
    /// `clockevents_program_event`.
    u64 ticks_in(Nanoseconds delay, u64 min_ticks, u64 max_ticks) const {
        return std::clamp(scale_rounding_up(delay, timer_.hz, nanoseconds_per_second), min_ticks, max_ticks);
    }

private:
    Platform::Timer timer_;
};

}  // namespace pmusim
