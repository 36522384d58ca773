#include "kernel/time/tick.hpp"

#include <fmt/format.h>

namespace pmusim {

Tick::Tick(const TickSettings& settings, u64 seed, unsigned cpu, const Journal& journal, TimerCallback work,
           std::function<bool()> is_watched)
    : settings_(settings),
      housekeeping_interval_(cpu == 0 ? settings.first_cpu_housekeeping : settings.other_cpu_housekeeping),
      random_(seed, fmt::format("cpu{}.tick", cpu)),
      housekeeping_random_(seed, fmt::format("cpu{}.housekeeping", cpu)),
      journal_(journal),
      work_(std::move(work)),
      is_watched_(std::move(is_watched)) {}

void Tick::start(CpuServices& cpu) {
    is_idle_ = ticked_in_idle_ = false;
    if (!timer_) {
        arm(cpu, cpu.clock());
    }
}

bool Tick::enter_idle(CpuServices& cpu) {
    is_idle_ = true;
    // Ticks that nothing can notice are left out, so that a long sleep costs the host nothing.
    if (!housekeeping_is_armed_ && housekeeping_interval_ != 0 && is_watched_()) {
        arm_housekeeping(cpu, housekeeping_random_.below(draw_housekeeping_interval()));
    }
    if (!timer_ || (settings_.runs_into_idle && !ticked_in_idle_)) {
        return false;
    }
    cpu.cancel_timer(*timer_);
    timer_.reset();
    return true;
}

void Tick::arm(CpuServices& cpu, Nanoseconds now) {
    const Nanoseconds period = settings_.period();
    const Nanoseconds deadline = (now / period + 1) * period + random_.below(settings_.jitter + 1);
    timer_ = cpu.start_timer(deadline, [this](CpuServices& expiring) { arm(expiring, expire(expiring)); });
}

Nanoseconds Tick::expire(CpuServices& cpu) {
    const Nanoseconds now = cpu.clock();
    const bool dropped = random_.happens(settings_.drop_probability);
    journal_.write(cpu.processor().now(), record::Tick{cpu.processor().index(), now, dropped});
    ticked_in_idle_ = is_idle_;
    if (!dropped) {
        work_(cpu);
    }
    return now;
}

Nanoseconds Tick::draw_housekeeping_interval() {
    return 1 + housekeeping_random_.below(2 * housekeeping_interval_);
}

void Tick::arm_housekeeping(CpuServices& cpu, Nanoseconds delay) {
    housekeeping_is_armed_ = true;
    const Nanoseconds period = settings_.period();
    cpu.start_timer(((cpu.clock() + delay) / period + 1) * period, [this](CpuServices& expiring) {
        if (!timer_) {
            expire(expiring);
            // The thread that the timer wakes takes the CPU out of idle for a moment.
            start(expiring);
        }
        housekeeping_is_armed_ = false;
        if (is_watched_()) {
            arm_housekeeping(expiring, draw_housekeeping_interval());
        }
    });
}

}  // namespace pmusim
