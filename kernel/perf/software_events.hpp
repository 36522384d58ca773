#pragma once

#include <vector>

#include "kernel/perf/event_driver.hpp"

namespace pmusim {

/// The events that the kernel counts itself. Clocks are sampled by a timer, and the rest as they happen.
class SoftwareEvents final : public EventDriver {
public:
    SoftwareEvents(OverflowHandler& handler, unsigned cpu_count) : handler_(handler), active_(cpu_count) {}

    void happened(CpuServices& cpu, SoftwareEvent what);

    std::optional<Refusal> open(PerfEvent& event) override;
    void add(CpuServices& cpu, PerfEvent& event) override;
    void remove(CpuServices& cpu, PerfEvent& event) override;
    void start(CpuServices& cpu, PerfEvent& event) override;
    void stop(CpuServices& cpu, PerfEvent& event) override;
    void read(CpuServices& cpu, PerfEvent& event) override;

private:
    void arm(CpuServices& cpu, PerfEvent& event);

    OverflowHandler& handler_;
    std::vector<std::vector<PerfEvent*>> active_;
};

}  // namespace pmusim
