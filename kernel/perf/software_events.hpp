#pragma once

#include <array>
#include <vector>

#include "kernel/perf/sampler.hpp"

namespace pmusim {

/// The events that the kernel counts itself. The clocks sample by a timer.
class SoftwareEvents final : public EventDriver {
public:
    SoftwareEvents(const KernelSettings& settings, Sampler& sampler, unsigned cpu_count);

    /// Models Linux's `do_perf_sw_event`.
    void happened(CpuServices& cpu, SoftwareEvent what, const Interrupted& where, u64 fault_address = 0);

    std::optional<Refusal> open(PerfEvent& event) override;
    void add(CpuServices& cpu, PerfEvent& event) override;
    void remove(CpuServices& cpu, PerfEvent& event) override;
    void start(CpuServices& cpu, PerfEvent& event) override;
    void stop(CpuServices& cpu, PerfEvent& event) override;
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

    /// Models `perf_swevent_event`.
    void count_down(CpuServices& cpu, PerfEvent& event, const Interrupted& where);
    /// The delay is from the latest reading of the event.
    void arm(CpuServices& cpu, PerfEvent& event, Nanoseconds delay);
    /// Models `perf_swevent_hrtimer`.
    void expire(CpuServices& cpu, PerfEvent& event);

    Sampler& sampler_;
    /// The kernel emulates unaligned accesses or floating point, and Linux would count each time.
    bool emulates_instructions_;
    std::vector<CpuState> cpus_;
};

}  // namespace pmusim
