#pragma once

#include <optional>

#include "base/journal.hpp"
#include "kernel/cpu_services.hpp"
#include "kernel/settings.hpp"

namespace pmusim {

/// One CPU's periodic tick: a timer that sets itself again, for the next multiple of the period.
class Tick {
public:
    /// `is_watched` says whether any event would notice what the CPU does while it is idle.
    Tick(const TickSettings& settings, u64 seed, unsigned cpu, const Journal& journal, TimerCallback work,
         std::function<bool()> is_watched);

    /// Does nothing if it is running.
    void start(CpuServices& cpu);
    /// Returns whether it was running.
    bool stop(CpuServices& cpu);

private:
    void arm(CpuServices& cpu, Nanoseconds now);
    /// Does the tick's work, and returns the time.
    Nanoseconds expire(CpuServices& cpu);
    /// Stands for the timers of the kernel's own housekeeping, which make an idle CPU tick now and then.
    void arm_idle_tick(CpuServices& cpu, Nanoseconds delay);
    Nanoseconds draw_idle_interval();

    TickSettings settings_;
    Random random_;
    Random idle_random_;
    const Journal& journal_;
    TimerCallback work_;
    std::function<bool()> is_watched_;
    std::optional<TimerId> timer_;
    bool idle_tick_is_armed_ = false;
};

}  // namespace pmusim
