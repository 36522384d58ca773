#pragma once

#include <array>
#include <map>

#include "sim/analysis/overflow_journey.hpp"

namespace pmusim {

/// Follows every overflow along the board's interrupt lines and into the kernel, and retains a few for each
/// event.
class OverflowTracker final : public BoardObserver, public JournalSubscriber {
public:
    explicit OverflowTracker(const RunPlan& plan) : plan_(plan) {}

    /// Returns up to two overflows for each event: one that was never served, if that shows a problem, and
    /// then a typical one that was. Call it after the run.
    std::vector<OverflowJourney> journeys() const;

    void attach(const BoardView& view) override;
    void line_changed(Picoseconds when, std::size_t line, bool level) override;
    void counter_changed(Picoseconds when, const CounterUpdate& update) override;
    void detach(Picoseconds when) override;
    void receive(Picoseconds when, const Record& record) override;

private:
    using Capture = OverflowCapture;

    struct Cpu {
        InterruptPath path;
        std::size_t irq_line = 0;
        std::array<CounterLoad, CounterBank::capacity> loads;
        /// The driver writes its journal record right after it loads a counter, so that record refers to this
        /// counter.
        unsigned last_loaded = 0;
        /// This has each counter's latest overflow.
        std::map<unsigned, Capture> latest;
    };

    /// These are the captures that are retained for one event.
    struct Retained {
        u64 served_count = 0;
        /// A few captures are retained each time that `served_count` doubles. Their samples arrive later,
        /// when a ring buffer is drained.
        std::vector<Capture> served;
        std::optional<Capture> longest_unserved;
    };

    void follow_lines(Capture& capture, Picoseconds when) const;
    void follow_change(Capture& capture, Picoseconds when, std::size_t line, bool level) const;
    void read_registers(Capture& capture) const;
    void read_settled_registers(Picoseconds now);
    bool is_chained(unsigned cpu, unsigned counter) const;
    void note_overflow(Picoseconds when, unsigned cpu, unsigned counter);
    void retire(Capture capture);
    void note_load(const record::CounterLoaded& load);
    void note_interrupt(Picoseconds when, const record::InterruptTaken& interrupt);
    void note_service(Picoseconds when, const record::EventId& event);
    void note_sample(Picoseconds when, const record::Sample& sample);
    /// Calls `visit` with each capture of this copy of an event that is either a counter's latest, or served
    /// and retained.
    template <typename Visit>
    void for_each_capture(const record::EventId& event, Visit visit);

    const RunPlan& plan_;
    const BoardView* view_ = nullptr;
    std::vector<bool> levels_;
    std::vector<Cpu> cpus_;
    /// The key is OverflowCapture::event().
    std::map<std::optional<u32>, Retained> retained_;
};

}  // namespace pmusim
