#pragma once

#include <map>
#include <set>

#include <nlohmann/json_fwd.hpp>

#include "kernel/common/journal.hpp"
#include "sim/analysis/run.hpp"
#include "sim/analysis/step_series.hpp"
#include "sim/analysis/time_bins.hpp"

namespace pmusim {

/// The course of a run since its command started, at a resolution that does not grow with its length.
class Timeline final : public JournalSubscriber {
public:
    /// The more runs and events there are on a page, the coarser each is.
    Timeline(const RunPlan& plan, std::size_t runs_on_page);

    void receive(Picoseconds when, const Record& record) override;
    /// In true time since reset.
    Picoseconds start() const { return start_; }
    /// Once, at the end. sim/page/static/data.js describes the result.
    nlohmann::ordered_json finish(Picoseconds duration);

private:
    using State = record::EventState::State;

    /// Each has the sum of its amounts.
    enum Series : u8 { samples, true_events, counted_events, counting, paused, throttled, waiting };

    struct Periods {
        /// Of the event's copies that are on a CPU.
        std::multiset<u64> present;
        StepSeries series;
    };

    /// One copy of an event, as last heard of.
    struct Stream {
        u32 event = 0;
        State state = State::away;
        Picoseconds time = 0;
        u64 true_events = 0;
        /// The one that the kernel last chose, or 0.
        u64 period = 0;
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
    /// By event and series.
    std::vector<std::vector<TimeBins>> events_;
    std::vector<Periods> periods_;
    std::map<u64, Stream> streams_;
    TimeBins tick_spacing_;
    TimeBins pmu_handler_time_;
    /// By CPU. `never` after a time with no task, in which the tick may stop.
    std::vector<Picoseconds> last_tick_;
    std::vector<bool> has_task_;
};

}  // namespace pmusim
