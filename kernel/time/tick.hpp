#pragma once

#include <optional>

#include "kernel/common/cpu_services.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/common/settings.hpp"

namespace pmusim {

/// This is a kernel thread that wakes at fixed intervals, as Linux's kcompactd does. The scheduler wakes it
/// on the CPU that it last ran on, unless that is busy and another is idle.
struct PeriodicThread {
    /// Bit n is set while CPU n is idle.
    u64 idle_cpus = 0;
    bool timer_is_armed = false;
    /// The thread has been woken on this CPU, which has not run it yet.
    std::optional<unsigned> woken_on;
};

/// One CPU's periodic tick is a timer that sets itself again for the next multiple of the period. Models
/// Linux's `tick_sched`.
class Tick {
public:
    /// `has_cpu_wide_events` returns whether any event would count what the CPU does while it is idle.
    Tick(const TickSettings& settings, u64 seed, unsigned cpu, const Journal& journal, TimerCallback work,
         PeriodicThread& thread, std::function<bool()> has_cpu_wide_events);

    /// Starts the tick, unless it is running. Models Linux's `tick_nohz_idle_exit`.
    void start(CpuServices& cpu);
    /// Prepares for the CPU to sleep, and returns whether this call stopped the tick. Models Linux's
    /// `tick_nohz_idle_stop_tick`.
    bool enter_idle(CpuServices& cpu);

private:
    /// Sets the timer for the next tick. Models Linux's `tick_nohz_restart`.
    void arm(CpuServices& cpu, Nanoseconds now);
    /// Does the tick's work, and returns the time. Models Linux's `tick_sched_timer`.
    Nanoseconds expire(CpuServices& cpu);
    /// Sets a timer that stands for the kernel's own timers and threads, which make an idle CPU tick now and
    /// then. It models no single function of Linux.
    void arm_housekeeping(CpuServices& cpu, Nanoseconds delay);
    Nanoseconds draw_housekeeping_interval();
    /// Sets the timer for the first tick at which the PeriodicThread is due. Models Linux's
    /// `schedule_timeout`.
    void arm_periodic_thread(CpuServices& cpu);
    /// Makes an idle CPU tick and leave idle for a moment, as it would to run a kernel thread. It models no
    /// single function of Linux.
    void run_thread(CpuServices& cpu);

    TickSettings settings_;
    unsigned cpu_;
    Nanoseconds thread_phase_;
    Random random_;
    Random housekeeping_random_;
    const Journal& journal_;
    TimerCallback work_;
    PeriodicThread& thread_;
    std::function<bool()> has_cpu_wide_events_;
    std::optional<TimerId> timer_;
    bool is_idle_ = false;
    bool ticked_in_idle_ = false;
    bool housekeeping_is_armed_ = false;
};

}  // namespace pmusim
