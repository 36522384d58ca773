#pragma once

#include "kernel/common/cpu_services.hpp"
#include "kernel/common/journal.hpp"

namespace pmusim {

struct PerfEvent;

/// Tells the journal and the log what becomes of an event, with the true totals beside it. It takes no
/// simulated time, and the kernel decides nothing by it.
class EventTracer {
public:
    using Outcome = record::CounterLoaded::Outcome;

    EventTracer(CpuServices& cpu, PerfEvent& event) : cpu_(cpu.processor()), event_(event) {}

    /// What an event keeps for its probes.
    struct Memory {
        bool present = false;
        bool unsupported = false;
        bool crowded_out = false;
        bool running = false;
        bool pmu_paused = false;
        /// The period has ended without a sample, and the log has no need to say so at the next reload.
        bool period_end_is_explained = false;
        record::EventState::State told = record::EventState::State::away;
    };

    /// Whether samples are expected of it on this CPU.
    void set_present(bool present);
    /// Whether the driver passes it over on this CPU.
    void set_unsupported(bool unsupported);
    void set_crowded_out(bool crowded_out);
    void set_running(bool running);
    void set_pmu_paused(bool paused);
    /// The driver has taken the event off its counter, and has read that for the last time.
    void scheduled_out() const;
    void close();

    void read(i64 growth, bool for_overflow) const;
    /// `left` is what was left of the period before it was renewed.
    void loaded(i64 left, Outcome outcome) const;
    void observed_rate(bool from_tick) const;

private:
    record::TrueTotals truth() const;
    record::EventState::State state() const;
    void log_reload(i64 left, Outcome outcome) const;
    void tell_state(record::EventState::State state);

    Processor& cpu_;
    PerfEvent& event_;
};

}  // namespace pmusim
