#pragma once

#include <array>
#include <map>

#include "sim/analysis/overflow_journey.hpp"

namespace pmusim {

/// Follows every overflow along the board's lines and into the kernel, and remembers a few of each event.
class OverflowFollower final : public BoardObserver, public JournalSubscriber {
public:
    explicit OverflowFollower(const RunPlan& plan) : plan_(plan) {}

    /// After the run, for each event: one that waited in vain, if there was one, and then a typical one that
    /// was served.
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
        /// The driver tells the journal of a load right after its write, so this is the counter that it
        /// means.
        unsigned last_loaded = 0;
        /// By counter.
        std::map<unsigned, Capture> latest;
    };

    /// What is remembered of one event.
    struct Kept {
        u64 served_count = 0;
        /// A few after each doubling of the count. Their samples come later, when a ring buffer is drained.
        std::vector<Capture> served;
        std::optional<Capture> longest_unserved;
    };

    void follow_lines(Capture& capture, Picoseconds when) const;
    void follow_change(Capture& capture, Picoseconds when, std::size_t line, bool level) const;
    void read_registers(Capture& capture) const;
    void read_settled_registers(Picoseconds now);
    bool counts_wraps_of_lower(unsigned cpu, unsigned counter) const;
    void note_overflow(Picoseconds when, unsigned cpu, unsigned counter);
    void file_away(Capture capture);
    void note_load(const record::CounterLoaded& load);
    void note_interrupt(Picoseconds when, const record::InterruptTaken& interrupt);
    void note_service(Picoseconds when, const record::EventId& event);
    void note_sample(Picoseconds when, const record::Sample& sample);
    /// Calls `visit` with each capture of this copy of an event, filed away or not.
    template <typename Visit>
    void for_each_capture(const record::EventId& event, Visit visit);

    const RunPlan& plan_;
    const BoardView* view_ = nullptr;
    std::vector<bool> levels_;
    std::vector<Cpu> cpus_;
    /// By OverflowCapture::event().
    std::map<std::optional<u32>, Kept> kept_;
};

}  // namespace pmusim
