#include "kernel/time/tick.hpp"

#include <fmt/format.h>

namespace pmusim {

Tick::Tick(const TickSettings& settings, u64 seed, unsigned cpu, const Journal& journal, TimerCallback work,
           std::function<bool()> is_watched)
    : settings_(settings),
      random_(seed, fmt::format("cpu{}.tick", cpu)),
      idle_random_(seed, fmt::format("cpu{}.idle tick", cpu)),
      journal_(journal),
      work_(std::move(work)),
      is_watched_(std::move(is_watched)) {}

void Tick::start(CpuServices& cpu) {
    if (!timer_) {
        arm(cpu, cpu.clock());
    }
}

bool Tick::stop(CpuServices& cpu) {
    // Ticks that nothing can notice are left out, so that a long sleep costs the host nothing.
    if (!idle_tick_is_armed_ && settings_.idle_interval != 0 && is_watched_()) {
        arm_idle_tick(cpu, idle_random_.below(draw_idle_interval()));
    }
    if (!timer_) {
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
    if (!dropped) {
        work_(cpu);
    }
    return now;
}

Nanoseconds Tick::draw_idle_interval() {
    return 1 + idle_random_.below(2 * settings_.idle_interval);
}

void Tick::arm_idle_tick(CpuServices& cpu, Nanoseconds delay) {
    idle_tick_is_armed_ = true;
    const Nanoseconds period = settings_.period();
    cpu.start_timer(((cpu.clock() + delay) / period + 1) * period, [this](CpuServices& expiring) {
        if (!timer_) {
            expire(expiring);
        }
        idle_tick_is_armed_ = false;
        if (is_watched_()) {
            arm_idle_tick(expiring, draw_idle_interval());
        }
    });
}

}  // namespace pmusim
