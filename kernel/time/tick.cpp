#include "kernel/time/tick.hpp"

#include <fmt/format.h>

#include "base/log.hpp"

namespace pmusim {

Tick::Tick(const TickSettings& settings, u64 seed, unsigned cpu, const Journal& journal, TimerCallback work,
           PeriodicThread& thread, std::function<bool()> has_cpu_wide_events)
    : settings_(settings),
      cpu_(cpu),
      thread_phase_(Random(seed, "periodic thread").below(settings.periodic_thread + 1)),
      random_(seed, fmt::format("cpu{}.tick", cpu)),
      housekeeping_random_(seed, fmt::format("cpu{}.housekeeping", cpu)),
      journal_(journal),
      work_(std::move(work)),
      thread_(thread),
      has_cpu_wide_events_(std::move(has_cpu_wide_events)) {}

void Tick::start(CpuServices& cpu) {
    is_idle_ = ticked_in_idle_ = false;
    thread_.idle_cpus &= ~bit(cpu_);
    if (!timer_) {
        arm(cpu, cpu.clock());
    }
}

bool Tick::enter_idle(CpuServices& cpu) {
    if (thread_.woken_on == cpu_) {
        thread_.woken_on.reset();
        start(cpu);
    }
    is_idle_ = true;
    thread_.idle_cpus |= bit(cpu_);
    // Idle ticks that no event would count are left out, so that a long sleep costs no host time.
    if (!housekeeping_is_armed_ && settings_.housekeeping != 0 && has_cpu_wide_events_()) {
        arm_housekeeping(cpu, housekeeping_random_.below(draw_housekeeping_interval()));
    }
    if (!thread_.timer_is_armed && settings_.periodic_thread != 0 && has_cpu_wide_events_()) {
        arm_periodic_thread(cpu);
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
    PMUSIM_LOG_ON(cpu.processor(), irq, debug, "the tick {}, and the kernel's clock reads {} ns",
                  dropped ? "is dropped" : "runs", now);
    ticked_in_idle_ = is_idle_;
    if (!dropped) {
        work_(cpu);
    }
    return now;
}

Nanoseconds Tick::draw_housekeeping_interval() {
    return 1 + housekeeping_random_.below(2 * settings_.housekeeping);
}

void Tick::run_thread(CpuServices& cpu) {
    if (!timer_) {
        expire(cpu);
        start(cpu);
    }
}

void Tick::arm_periodic_thread(CpuServices& cpu) {
    thread_.timer_is_armed = true;
    const Nanoseconds interval = settings_.periodic_thread;
    const Nanoseconds due = ((cpu.clock() + thread_phase_) / interval + 1) * interval - thread_phase_;
    const Nanoseconds period = settings_.period();
    cpu.start_timer(divide_rounding_up(due, period) * period, [this](CpuServices& expiring) {
        thread_.timer_is_armed = false;
        if (!is_idle_ && thread_.idle_cpus != 0) {
            // That CPU arms the timer when it goes back to sleep.
            thread_.woken_on = std::countr_zero(thread_.idle_cpus);
            expiring.send_ipi(*thread_.woken_on);
            return;
        }
        run_thread(expiring);
        if (has_cpu_wide_events_()) {
            arm_periodic_thread(expiring);
        }
    });
}

void Tick::arm_housekeeping(CpuServices& cpu, Nanoseconds delay) {
    housekeeping_is_armed_ = true;
    const Nanoseconds period = settings_.period();
    cpu.start_timer(((cpu.clock() + delay) / period + 1) * period, [this](CpuServices& expiring) {
        run_thread(expiring);
        housekeeping_is_armed_ = false;
        if (has_cpu_wide_events_()) {
            arm_housekeeping(expiring, draw_housekeeping_interval());
        }
    });
}

}  // namespace pmusim
