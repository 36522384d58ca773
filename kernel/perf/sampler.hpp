#pragma once

#include <vector>

#include "kernel/common/settings.hpp"
#include "kernel/common/task_observer.hpp"
#include "kernel/perf/event_driver.hpp"
#include "kernel/perf/sample_rate_limit.hpp"
#include "kernel/profile/profiler.hpp"

namespace pmusim {

/// Turns overflows into samples, and decides how often they may come: frequency mode and throttling.
class Sampler final : public OverflowHandler {
public:
    Sampler(const KernelSettings& settings, Profiler& profiler, unsigned cpu_count, const Journal& journal);

    Profiler& profiler() { return profiler_; }
    void set_task(CpuServices& cpu, TaskId task) { cpus_[cpu.processor().index()].task = task; }
    /// All zeros for the idle task.
    TaskId task(CpuServices& cpu) const { return cpus_[cpu.processor().index()].task; }
    /// Reads the clock.
    record::Stamp stamp(CpuServices& cpu) const;

    /// Returns whether the interrupt was the PMU's.
    bool handle_interrupt(CpuServices& cpu, PmuDriver& pmu);
    bool overflowed(CpuServices& cpu, PerfEvent& event, u64 period) override;
    /// The same for a software event that is no clock, which is never throttled.
    bool occurred(CpuServices& cpu, PerfEvent& event, u64 period, const Interrupted& where);

    u64 max_sample_rate() const { return limit_.rate(); }

    /// Begins a tick. Returns whether the active events need tick_event(), for which the PMU must be paused.
    bool begin_tick(CpuServices& cpu, std::span<PerfEvent* const> active);
    void tick_event(CpuServices& cpu, PerfEvent& event);
    /// Lets a throttled event sample again, once its caller has started it.
    void unthrottle(CpuServices& cpu, PerfEvent& event) const;

private:
    struct CpuState {
        TaskId task;
        /// Counts the ticks that reset the events' interrupt counts.
        u64 tick = 0;
    };

    /// Adjusts the period and writes the sample. Models the rest of `__perf_event_overflow`.
    bool take_sample(CpuServices& cpu, PerfEvent& event, u64 period, const Interrupted& where);
    bool exceeds_limit(CpuServices& cpu, PerfEvent& event) const;
    void write_throttle_record(CpuServices& cpu, const PerfEvent& event) const;
    void adjust_period(CpuServices& cpu, PerfEvent& event, u64 count, Nanoseconds interval,
                       bool from_tick) const;

    PerfSettings settings_;
    Nanoseconds tick_period_;
    SampleRateLimit limit_;
    Profiler& profiler_;
    const Journal& journal_;
    std::vector<CpuState> cpus_;
};

}  // namespace pmusim
