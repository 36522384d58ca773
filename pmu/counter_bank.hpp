#pragma once

#include <array>
#include <functional>
#include <utility>

#include "base/event_source.hpp"

namespace pmusim {

/// What one counter counts, and how.
struct CounterSetup {
    EventSet events = 0;
    Levels levels;
    unsigned width = 32;
    /// The flag is set by a carry out of this many low bits.
    unsigned overflow_width = 32;
    /// The counter advances once for each 2^divider_shift events.
    unsigned divider_shift = 0;
    /// It counts the overflows of the counter below it, provided that the two have a level in common.
    bool chained = false;
};

enum class CounterChange : u8 { advanced, overflowed, loaded, started, stopped };

/// Hears of each change to a counter, just after it.
using CounterWatcher = std::function<void(unsigned counter, CounterChange change)>;

/// The counters of any PMU. Each is a base plus the growth of its events' totals, so counting costs nothing.
/// In a mask, bit n stands for counter n.
///
/// Call catch_up() before reading or changing anything: the rest sees the totals as they were then.
class CounterBank {
public:
    static constexpr unsigned capacity = 32;

    explicit CounterBank(const EventSource& source) : source_(source) {}

    void watch(CounterWatcher watcher) { watcher_ = std::move(watcher); }

    /// Moves the growth of the totals into the running counters, and flags those that overflow.
    void catch_up();
    void add_allowances(Level level, Budget& budget) const;

    void configure(unsigned counter, const CounterSetup& setup);
    u32 running() const { return running_; }
    void set_running(u32 counters);

    u64 value(unsigned counter) const { return counters_[counter].value; }
    /// What value() would be after a catch-up.
    u64 present_value(unsigned counter) const;
    unsigned width(unsigned counter) const { return counters_[counter].setup.width; }
    /// Also restarts the counter's divider.
    void set_value(unsigned counter, u64 value);
    /// Counts an event of the PMU's own, if the counter is counting at `level`.
    void increment(unsigned counter, Level level);

    u32 overflows() const { return overflows_; }
    void set_overflows(u32 counters) { overflows_ |= counters; }
    void clear_overflows(u32 counters) { overflows_ &= ~counters; }

private:
    struct Counter {
        CounterSetup setup;
        u64 value = 0;
        u64 total_seen = 0;  // the events' total when `value` was last right
        u64 undivided = 0;   // events that the divider holds back

        u64 total(const EventTotals& totals) const { return totals.sum(setup.events, setup.levels); }
        /// How far the counter can advance and not overflow.
        u64 headroom() const { return ~value & low_mask(setup.overflow_width); }
    };

    void tell(unsigned counter, CounterChange change) const {
        if (watcher_) {
            watcher_(counter, change);
        }
    }

    /// Returns how often the counter overflowed.
    u64 step(unsigned index, u64 events);
    /// Steps the counter, and the one that is chained to it.
    void advance(unsigned index, u64 events);

    const EventSource& source_;
    std::array<Counter, capacity> counters_;
    u32 running_ = 0;
    u32 overflows_ = 0;
    CounterWatcher watcher_;
};

}  // namespace pmusim
