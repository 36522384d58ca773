#pragma once

#include <optional>
#include <vector>

#include "kernel/common/event_attributes.hpp"
#include "sim/analysis/period_blame.hpp"

namespace pmusim {

/// What all accounts of a run have in common.
struct AccountingTerms {
    Picoseconds started_at = 0;
    double picoseconds_per_cycle = 0;
    /// An overflow that has waited for longer than the kernel ever masks interrupts has raised none.
    Picoseconds longest_masked = 0;
    /// A CPU that has had no tick for longer than this has stopped its tick.
    Picoseconds longest_tick = 0;
    /// For each CPU, since the command started.
    std::vector<Picoseconds> last_ticks;
    /// The events belong to CPUs that share one interrupt, so Linux does not even open those that get no PMU.
    bool unsupported_is_unopened = false;
    ClockHealth clock;
};

/// Books the life of one open event, or of one inherited copy, in its request's ledger.
///
/// Each stretch of that life is worth samples: its true events over a fixed period, or its time by the
/// frequency. A stretch off the counter is booked to its state, and a period to the way it ended. Times are
/// since the command started.
class StreamAccount {
public:
    StreamAccount(const EventAttributes& attributes, const AccountingTerms& terms, Ledger& ledger);

    void receive(Picoseconds when, const record::EventState& change);
    void receive(Picoseconds when, const record::CounterRead& read);
    void receive(Picoseconds when, const record::CounterLoaded& load);
    void receive(Picoseconds when, const record::RateObserved& observation);
    void receive(Picoseconds when, const record::PeriodChange& change);
    /// Books the period that is under way.
    void close();

    /// The true time for which samples were expected of it.
    Picoseconds time_present() const { return times_.all() - times_.away; }

private:
    using State = record::EventState::State;

    struct Period {
        /// In events.
        u64 length = 0;
        /// The overshoot of the one before, which counts toward this one.
        u64 carried = 0;
        /// Those that were really counted.
        i64 events = 0;
        /// Those that the driver left out of its count, in whole wraps.
        i64 miscounted = 0;
        /// Those that should have been counted, by the probes, and were not.
        i64 stray = 0;
        Picoseconds live = 0;
        Picoseconds paused = 0;
        /// Decided when the kernel first looks at the counter after the period's true end.
        std::optional<bool> interrupt_lost;
        bool abandoned = false;

        i64 progress() const { return static_cast<i64>(carried) + events; }
        i64 overshoot() const { return progress() - static_cast<i64>(length); }
    };

    /// How a period ended.
    struct Ending {
        /// What has the blame for the sample that it did not give, if it gave none.
        std::optional<Loss> no_sample;
        /// Overshoot that the next period takes over, and overshoot that is forgotten.
        u64 carried = 0;
        u64 dropped = 0;
    };

    void advance(Picoseconds when, const record::TrueTotals& truth);
    void book_time_off_counter(Loss loss, Picoseconds time, u64 events);
    void judge_interrupt(std::optional<u64> overflow_cycle);
    double wait_since_overflow(std::optional<u64> overflow_cycle) const;
    std::optional<Loss> fault() const;
    Loss unserved_overflow() const { return left_pmu_ ? Loss::lost_at_switch : Loss::overflow_lost; }
    void end_period(const Ending& ending);
    void book_by_events(const Ending& ending);
    void book_by_time(const Ending& ending);
    void book(Loss loss, double samples, const Incident& incident);
    Incident period_incident() const;
    double worth_of_time(Picoseconds time) const { return frequency_ * in_seconds(time); }
    double worth_of_events(i64 events) const { return static_cast<double>(events) * samples_per_event_; }

    const AccountingTerms& terms_;
    Ledger& ledger_;
    bool is_clock_;
    bool is_software_;
    /// At most one of these two is not 0.
    double frequency_ = 0;
    double samples_per_event_ = 0;
    std::optional<PeriodBlame> blame_;

    State state_ = State::away;
    u32 cpu_ = 0;
    Picoseconds now_ = 0;
    Picoseconds loaded_at_ = 0;
    record::TrueTotals truth_;
    StreamTimes times_;
    Period period_;
    /// Counted since the driver last read or wrote the counter.
    u64 unread_ = 0;
    bool throttled_since_load_ = false;
    /// The latest throttle came after the CPU had stopped its tick.
    bool throttled_without_tick_ = false;
    /// It has not counted since its task left the CPU or another event took its counter.
    bool left_pmu_ = false;
};

}  // namespace pmusim
