#include "devices/timers/down_counter.hpp"

namespace pmusim {

void DownCounter::catch_up(Picoseconds now) {
    u64 steps = prescaler_.catch_up(now);
    if (!mode_.runs) {
        return;
    }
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
    prescaler_.configure(mode.runs, mode.ticks_per_step);
    mode_ = mode;
}

void DownCounter::set_count(u32 count) {
    count_ = count;
    prescaler_.restart();
}

Picoseconds DownCounter::next_event() const {
    if (count_ == 0 && mode_.reload == 0) {
        return never;
    }
    return prescaler_.time_after(count_ != 0 ? count_ : u64{mode_.reload} + 1);
}

}  // namespace pmusim
