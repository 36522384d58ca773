#include "devices/timers/down_counter.hpp"

namespace pmusim {

void DownCounter::catch_up(Picoseconds now) {
    tick_ = clock_.tick_at(now);
    if (!mode_.runs) {
        return;
    }
    u64 steps = (tick_ - count_tick_) / mode_.ticks_per_step;
    count_tick_ += steps * mode_.ticks_per_step;
    if (steps < count_) {
        count_ -= steps;
        return;
    }
    event_ = event_ || count_ != 0;
    steps -= count_;
    count_ = 0;
    if (mode_.reload != 0) {
        const u64 period = u64{mode_.reload} + 1;
        event_ = event_ || steps >= period;
        count_ = (period - steps % period) % period;
    }
}

void DownCounter::set_mode(const Mode& mode) {
    if (mode.runs != mode_.runs || mode.ticks_per_step != mode_.ticks_per_step) {
        count_tick_ = tick_;
    }
    mode_ = mode;
}

void DownCounter::set_count(u32 count) {
    count_ = count;
    count_tick_ = tick_;
}

Picoseconds DownCounter::next_event() const {
    if (!mode_.runs || (count_ == 0 && mode_.reload == 0)) {
        return never;
    }
    const u64 steps = count_ != 0 ? count_ : u64{mode_.reload} + 1;
    return clock_.time_of(count_tick_ + steps * mode_.ticks_per_step);
}

}  // namespace pmusim
