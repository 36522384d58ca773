#pragma once

#include <array>
#include <vector>

#include "kernel/perf/event_driver.hpp"
#include "kernel/platform.hpp"
#include "kernel/settings.hpp"

namespace pmusim {

class Armv7PmuDriver final : public PmuDriver {
public:
    /// Not a code of the PMU's: it asks for the cycle counter.
    static constexpr u32 cycle_counter_code = 0xff;

    Armv7PmuDriver(PmuDriverSettings settings, Platform::Pmu pmu);

    void start_cpu(CpuServices& cpu) override;
    bool handle_interrupt(CpuServices& cpu, OverflowHandler& handler) override;
    bool has_room(std::span<PerfEvent* const> events, std::optional<unsigned> cpu) const override;
    void pause(CpuServices& cpu) override;
    void resume(CpuServices& cpu) override;
    EventSet meaning_of(const PerfEvent& event) const override;

    std::optional<Refusal> open(PerfEvent& event) override;
    void add(CpuServices& cpu, PerfEvent& event) override;
    void remove(CpuServices& cpu, PerfEvent& event) override;
    void start(CpuServices& cpu, PerfEvent& event) override;
    void stop(CpuServices& cpu, PerfEvent& event) override;
    void read(CpuServices& cpu, PerfEvent& event) override;

private:
    /// One CPU's counters, numbered by their bits in the PMU's registers.
    struct Counters {
        u32 used = 0;
        std::array<PerfEvent*, 32> events{};
    };

    Counters& counters_of(CpuServices& cpu) { return counters_[cpu.processor().index()]; }
    std::optional<unsigned> free_counter(const PerfEvent& event, u32 used) const;
    void update(Processor& cpu, PerfEvent& event, bool flagged_overflow) const;
    /// Returns whether a period had ended.
    bool reload(Processor& cpu, PerfEvent& event) const;
    void disable(Processor& cpu, unsigned counter) const;
    void service(CpuServices& cpu, PerfEvent& event, OverflowHandler& handler) const;

    PmuDriverSettings settings_;
    Platform::Pmu pmu_;
    unsigned event_counters_ = 0;
    std::vector<Counters> counters_;
};

}  // namespace pmusim
