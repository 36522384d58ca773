#pragma once

#include <algorithm>

#include "kernel/common/platform.hpp"
#include "kernel/time/event_timer.hpp"

namespace pmusim {

/// What the drivers of all timers have in common: the board's description of theirs.
class TimerDriver : public EventTimer {
public:
    explicit TimerDriver(const Platform::Timer& timer) : timer_(timer) {}

    u32 line() const final { return timer_.interrupt; }

protected:
    u64 address_of(u32 offset) const { return timer_.address + offset; }

    u64 ticks_in(Nanoseconds delay, u64 fewest, u64 most) const {
        return std::clamp(scale_rounding_up(delay, timer_.hz, nanoseconds_per_second), fewest, most);
    }

private:
    Platform::Timer timer_;
};

}  // namespace pmusim
