#pragma once

#include <map>
#include <set>

#include <nlohmann/json_fwd.hpp>

#include "kernel/common/journal.hpp"
#include "sim/analysis/run.hpp"
#include "sim/analysis/step_series.hpp"
#include "sim/analysis/time_bins.hpp"

namespace pmusim {

/// Records the course of a run from the start of its command, in a number of bins that does not grow with its
/// length.
class Timeline final : public JournalSubscriber {
public:
    /// The more runs and events a page shows, the fewer bins each gets.
    Timeline(const RunPlan& plan, std::size_t runs_on_page);

    void receive(Picoseconds when, const Record& record) override;
    /// Returns the true time, since reset, at which the command started.
    Picoseconds start() const { return start_; }
    /// Returns the data that sim/page/static/data.js describes. Call it once, at the end of the run.
    nlohmann::ordered_json finish(Picoseconds duration);

private:
    using State = record::EventState::State;

    /// In each of these series, a bin holds the sum of its amounts.
    enum Series : u8 { samples, true_events, counted_events, counting, paused, throttled, waiting };

    struct Periods {
        /// These are the periods of the event's copies that are on a CPU.
        std::multiset<u64> present;
        StepSeries series;
    };

    /// This is the last known state of one copy of an event.
    struct Stream {
        u32 event = 0;
        State state = State::away;
        Picoseconds time = 0;
        u64 true_events = 0;
        /// This is the period that the kernel last chose, or 0.
        u64 period = 0;
        bool is_gated = false;
    };

    void note(Picoseconds time, const record::Sample& sample);
    void note(Picoseconds time, const record::EventState& change);
    void note(Picoseconds time, const record::CounterRead& read);
    void note(Picoseconds time, const record::CounterLoaded& load);
    void note(Picoseconds time, const record::PeriodChange& change);
    void note(Picoseconds time, const record::Tick& tick);
    void note(Picoseconds time, const record::TaskRunning& task);
    void note(Picoseconds time, const record::InterruptHandled& interrupt);
    void note(Picoseconds /*time*/, const auto& /*other*/) {}

    Stream& stream_of(const record::EventId& event);
    void advance(Stream& stream, Picoseconds time, u64 true_total);
    void set_period(Stream& stream, Picoseconds time, u64 period);

    const RunPlan& plan_;
    Picoseconds start_ = never;
    /// This is indexed by event, and then by Series.
    std::vector<std::vector<TimeBins>> events_;
    std::vector<Periods> periods_;
    std::map<u64, Stream> streams_;
    TimeBins tick_spacing_;
    TimeBins pmu_handler_time_;
    /// This has each CPU's last tick. It is reset to `never` when the CPU has no task, because the tick may
    /// then stop.
    std::vector<Picoseconds> last_tick_;
    std::vector<bool> has_task_;
};

}  // namespace pmusim
