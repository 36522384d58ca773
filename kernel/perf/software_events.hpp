#pragma once

#include <array>
#include <vector>

#include "kernel/perf/sampler.hpp"

namespace pmusim {

/// This is the driver of the events that the kernel counts itself. The two clock events sample by a timer.
/// Models Linux's `perf_swevent`, `perf_cpu_clock` and `perf_task_clock`.
class SoftwareEvents final : public EventDriver {
public:
    SoftwareEvents(Sampler& sampler, unsigned cpu_count);

    /// Counts one occurrence in each active event of that kind. Models Linux's `do_perf_sw_event`.
    void count_occurrence(CpuServices& cpu, SoftwareEvent what, const Interrupted& where,
                          u64 fault_address = 0);

    /// Models Linux's `perf_swevent_init` and `perf_swevent_init_hrtimer`.
    std::optional<Refusal> open(PerfEvent& event) override;
    /// Models Linux's `perf_swevent_add` and `cpu_clock_event_add`.
    void add(CpuServices& cpu, PerfEvent& event) override;
    /// Models Linux's `perf_swevent_del` and `cpu_clock_event_del`.
    void remove(CpuServices& cpu, PerfEvent& event) override;
    /// Models Linux's `perf_swevent_start` and `cpu_clock_event_start`.
    void start(CpuServices& cpu, PerfEvent& event) override;
    /// Models Linux's `perf_swevent_stop` and `cpu_clock_event_stop`.
    void stop(CpuServices& cpu, PerfEvent& event) override;
    /// Models Linux's `cpu_clock_event_update`.
    void read(CpuServices& cpu, PerfEvent& event) override;
    u64 true_total(const Processor& cpu, const PerfEvent& event) const override;

private:
    struct Occurrences {
        u64 in_user = 0;
        u64 in_kernel = 0;
    };

    struct CpuState {
        std::vector<PerfEvent*> active;
        std::array<Occurrences, software_event_count> occurrences{};
    };

    /// Takes one occurrence off the period, and samples if that ends it. Models Linux's `perf_swevent_event`.
    void count_down(CpuServices& cpu, PerfEvent& event, const Interrupted& where);
    /// Sets a clock's timer for `delay` after the event's latest reading. Models Linux's
    /// `perf_swevent_start_hrtimer`.
    void arm(CpuServices& cpu, PerfEvent& event, Nanoseconds delay);
    /// Takes a clock's sample, and sets its timer again. Models Linux's `perf_swevent_hrtimer`.
    void expire(CpuServices& cpu, PerfEvent& event);

    Sampler& sampler_;
    std::vector<CpuState> cpus_;
};

}  // namespace pmusim
