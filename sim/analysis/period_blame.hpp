#pragma once

#include <optional>

#include "kernel/common/journal.hpp"
#include "sim/analysis/ledger.hpp"
#include "sim/analysis/stream_times.hpp"

namespace pmusim {

/// Follows one event's frequency mode, and knows how many events of its period are due to each input.
///
/// The kernel moves the period an eighth of the way to each estimate. That is linear, so an estimate's error
/// enters the period as an eighth of itself, and then fades by an eighth with each later estimate. The true
/// rates pass through the same filter, which shows how far a period lags behind a rate that has changed. An
/// error that none of these accounts for is booked nowhere, and so ends up in the ledger's `unexplained`.
class PeriodBlame {
public:
    /// A period that has ended, in samples.
    struct Charge {
        /// What it was too long by.
        double surplus = 0;
        /// The part of the period that ran. It is 0 for one that the kernel gave up.
        double completed = 1;
        /// The part of a sample that each of its events took.
        double event_worth = 0;
        Incident incident;
    };

    PeriodBlame(u64 frequency, const ClockHealth& clock, Ledger& ledger)
        : frequency_(static_cast<double>(frequency)), clock_(clock), ledger_(ledger) {}

    void observed(bool from_tick, const StreamTimes& now);
    void changed(Picoseconds when, u32 cpu, const record::PeriodChange& change);
    /// A software event sets the latest period aside, and loads it only when the one under way has ended.
    void queued() { queued_ = latest_; }
    /// The latest period, or the one set aside, is now on the counter.
    void loaded(u64 period);

    /// Books the surplus of the period on the counter to what made it so.
    void charge(const Charge& charge);

private:
    /// Parts has one place for each Bias, and then these two.
    static constexpr std::size_t start_up = bias_labels.size();
    static constexpr std::size_t unexplained = start_up + 1;
    /// In events.
    using Parts = std::array<double, unexplained + 1>;

    /// A period, as the sum of `parts` and `from_true_rates`.
    struct Composition {
        Parts parts{};
        double from_true_rates = 0;
        /// How much of the filter the true rates have filled. The first period has the rest.
        double true_weight = 0;

        double length() const;
        /// They add up to the length less `right_period`.
        Parts errors_against(double right_period) const;
    };

    /// The misled estimate that has most weight in a period.
    struct Culprit {
        Estimate estimate;
        /// What is left of its error, in events.
        double error = 0;
    };
    using Culprits = std::array<Culprit, bias_labels.size()>;

    struct Observation {
        StreamTimes times;
        u64 dropped_ticks = 0;
    };

    double period_for(double events, double seconds) const { return events / (seconds * frequency_); }
    Parts errors_of_tick(const record::PeriodChange& change) const;
    Parts errors_of_overflow(const record::PeriodChange& change) const;
    void share_among_dead_times(double error, Parts& errors) const;
    void keep_as_evidence(const Estimate& estimate, const Parts& errors);
    void blame_culprit(std::size_t bias, double samples, Picoseconds when);
    void add_magnified_errors(u64 count, double right_period, Parts& errors) const;
    /// The place that a part is kept and booked in.
    std::size_t home_of(std::size_t part) const;
    void note_progress(double error);

    double frequency_;
    const ClockHealth& clock_;
    Ledger& ledger_;

    u64 period_ = 0;
    Composition latest_;
    Composition queued_;
    Composition loaded_;
    /// The period that ended last.
    Composition finished_;
    Culprits latest_culprits_;
    Culprits loaded_culprits_;

    std::optional<Observation> last_tick_;
    std::optional<Observation> last_overflow_;
    /// Between the latest observation and the one of its kind before it.
    std::optional<Observation> gap_;

    unsigned estimates_ = 0;
    unsigned sound_periods_ = 0;
    bool starting_ = true;
};

}  // namespace pmusim
