#pragma once

#include <array>
#include <deque>

#include "kernel/common/platform.hpp"
#include "kernel/common/settings.hpp"
#include "kernel/perf/event_driver.hpp"

namespace pmusim {

/// What the drivers of all PMUs have in common: finding an event's code, keeping account of the counters, and
/// the order in which a counter is stopped, read, loaded and started. In a mask, bit n stands for counter n.
class CounterDriver : public PmuDriver {
public:
    CounterDriver(PmuDriverSettings settings, Platform::Pmu pmu);

    void start_cpu(CpuServices& cpu) final;
    bool supports(unsigned cpu) const final { return pmu_.only_cpu.value_or(cpu) == cpu; }
    bool can_count(const PerfEvent& /*event*/, unsigned cpu) const override { return supports(cpu); }
    bool has_room(std::span<PerfEvent* const> events, std::optional<unsigned> cpu) const final;
    EventSet meaning_of(const PerfEvent& event) const final;

    std::optional<Refusal> open(PerfEvent& event) final;
    void add(CpuServices& cpu, PerfEvent& event) final;
    void remove(CpuServices& cpu, PerfEvent& event) final;
    void start(CpuServices& cpu, PerfEvent& event) final;
    void stop(CpuServices& cpu, PerfEvent& event) final;
    void read(CpuServices& cpu, PerfEvent& event) final;

protected:
    /// One CPU's counters.
    struct Counters {
        u32 used = 0;
        bool paused = false;
        /// Each event is at the counter that interrupts for it, which is the highest of its own.
        std::array<PerfEvent*, 32> events{};
    };

    const PmuDriverSettings& settings() const { return settings_; }
    const Platform::Pmu& pmu() const { return pmu_; }
    const Counters& counters_of(const Processor& cpu) const { return counters_[cpu.index()]; }
    /// Deals with the overflow of an event's counter.
    void service(CpuServices& cpu, PerfEvent& event, OverflowHandler& handler);
    /// For the journal, once the hardware has paused or resumed.
    void note_paused(CpuServices& cpu, bool paused);

    /// Finds out what the PMU has, and silences it.
    virtual void reset(Processor& cpu) = 0;
    virtual u32 code_of_raw(u64 config) const = 0;
    /// What a code counts, if the model can count it.
    virtual std::optional<EventSet> meaning_of_code(u32 code) const;
    virtual std::optional<Refusal> check(const PerfEvent& event) const = 0;
    virtual u64 counting_period(const PerfEvent& event) const = 0;
    /// The counters that the event would take, or none if it does not fit beside those that are `used`.
    virtual u32 choose_counters(const PerfEvent& event, u32 used) const = 0;

    virtual void enable(Processor& cpu, const PerfEvent& event) = 0;
    virtual void disable(Processor& cpu, const PerfEvent& event) = 0;
    /// Sets the counter to overflow when the period ends, or as late as it can.
    virtual void load(Processor& cpu, PerfEvent& event) = 0;
    /// Reads the counter, and returns what the driver takes its growth to be.
    virtual u64 read_growth(Processor& cpu, PerfEvent& event, bool flagged_overflow) = 0;

private:
    std::optional<Refusal> check_that_it_is_modelled(u32 code) const;
    void update(CpuServices& cpu, PerfEvent& event, bool flagged_overflow);

    PmuDriverSettings settings_;
    Platform::Pmu pmu_;
    std::deque<Counters> counters_;
};

}  // namespace pmusim
