#pragma once

#include <optional>

#include "kernel/common/cpu_services.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/common/settings.hpp"

namespace pmusim {

/// A kernel thread that wakes at fixed intervals, as Linux's kcompactd does. The scheduler wakes it on the
/// CPU that it last ran on, unless that is busy and another is idle.
struct PeriodicThread {
    /// Bit n is set while CPU n is idle.
    u64 idle_cpus = 0;
    bool timer_is_armed = false;
    /// It has been woken on this CPU, which has not run it yet.
    std::optional<unsigned> woken_on;
};

/// One CPU's periodic tick: a timer that sets itself again, for the next multiple of the period. Models
/// Linux's `tick_sched`.
class Tick {
public:
    /// `is_watched` says whether any event would notice what the CPU does while it is idle.
    Tick(const TickSettings& settings, u64 seed, unsigned cpu, const Journal& journal, TimerCallback work,
         PeriodicThread& thread, std::function<bool()> is_watched);

    /// Models `tick_nohz_idle_exit`. It does nothing to a tick that is running.
    void start(CpuServices& cpu);
    /// The CPU is about to sleep. Returns whether the tick has been stopped just now. Models
    /// `tick_nohz_idle_stop_tick`.
    bool enter_idle(CpuServices& cpu);

private:
    void arm(CpuServices& cpu, Nanoseconds now);
    /// Does the tick's work, and returns the time.
    Nanoseconds expire(CpuServices& cpu);
    /// This timer stands for those of the kernel's own threads, which make an idle CPU tick now and then.
    void arm_housekeeping(CpuServices& cpu, Nanoseconds delay);
    Nanoseconds draw_housekeeping_interval();
    void arm_periodic_thread(CpuServices& cpu);
    /// Makes an idle CPU tick, and leave idle for a moment, as it does to run a kernel thread.
    void run_thread(CpuServices& cpu);

    TickSettings settings_;
    unsigned cpu_;
    Nanoseconds thread_phase_;
    Random random_;
    Random housekeeping_random_;
    const Journal& journal_;
    TimerCallback work_;
    PeriodicThread& thread_;
    std::function<bool()> is_watched_;
    std::optional<TimerId> timer_;
    bool is_idle_ = false;
    bool ticked_in_idle_ = false;
    bool housekeeping_is_armed_ = false;
};

}  // namespace pmusim
