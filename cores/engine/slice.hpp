#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "base/event_source.hpp"
#include "cores/engine/block.hpp"
#include "cores/engine/tally.hpp"

namespace pmusim {

/// What is left of one call of Engine::run(). It ends with the first instruction that uses up an allowance,
/// or with the first taken branch once the core's turn is up.
class Slice {
public:
    explicit Slice(const EventTotals& totals) : totals_(totals) {}

    void begin(u64 cycles, const Budget& budget, u64 turn, bool in_step) {
        limits_.clear();
        add_limit({set_of(Event::cycles), std::min(cycles, most)});
        for (const Allowance& allowance : budget) {
            if (allowance.events == set_of(Event::cycles) && allowance.levels == Levels{}) {
                limits_[0].left = std::min(limits_[0].left, allowance.remaining);
            } else if (allowance.events != 0) {
                add_limit(allowance);
            }
        }
        begin_turn(turn, in_step);
    }

    /// Goes on with the limits that are left.
    void begin_turn(u64 turn, bool in_step) {
        turn_left_ = std::min(turn, most);
        over_ = false;
        fresh_ = in_step;
    }

    bool is_over() const { return over_; }
    /// Nothing has run yet, and the core is in step with the rest of the system.
    bool is_fresh() const { return fresh_; }
    void end() { over_ = true; }
    bool has_reached_limit() const { return std::ranges::find(limits_, 0U, &Limit::left) != limits_.end(); }
    u64 turn_left() const { return turn_left_; }

    /// Charges what has been added to the totals since the last call.
    void catch_up() {
        for (Limit& limit : limits_) {
            const u64 total = totals_.sum(limit.events, limit.levels);
            const u64 growth = total - std::exchange(limit.total_seen, total);
            limit.left -= std::min(limit.left, growth);
            turn_left_ -= &limit == limits_.data() ? std::min(turn_left_, growth) : 0;
            over_ = over_ || limit.left == 0;
        }
    }

    /// Instructions have run whose events are not in the totals yet. These are all such events.
    void look_ahead(const SmallEventCounts& events, Level level, bool branch_was_taken) {
        fresh_ = false;
        over_ =
            over_ || !outlasts(events, level) || (branch_was_taken && events[Event::cycles] >= turn_left_);
    }
    /// Likewise, with all events in the totals.
    void look_back(bool branch_was_taken) {
        catch_up();
        fresh_ = false;
        over_ = over_ || (branch_was_taken && turn_left_ == 0);
    }

    bool outlasts(const Emulation& emulation) const {
        return emulation.is_known() && outlasts(emulation.cost, Level::kernel);
    }

    /// Whether the slice outlasts the block if its accesses hit.
    bool outlasts(const Block& block, u64 backlog) const {
        return block.most_hit_cycles < Block::must_step &&
               std::ranges::all_of(
                   limits_,
                   [&](const Limit& limit) {
                       return limit.left > limit.time_events * (backlog + block.most_hit_cycles) +
                                               block.most_hit_events.sum(limit.events & ~time_events);
                   });
    }

    /// The slice outlasts any code that takes fewer cycles than this, and emulations among it.
    u64 safe_cycles(const SmallEventCounts& most_per_instruction, u32 width,
                    const Emulation& emulation) const {
        u64 cycles = limits_[0].left;
        for (const Limit& limit : std::span(limits_).subspan(1)) {
            u64 most_per_cycle = limit.time_events + width * most_per_instruction.sum(limit.events);
            if (emulation.is_known()) {
                most_per_cycle = std::max(most_per_cycle, divide_rounding_up(emulation.cost.sum(limit.events),
                                                                             emulation.cost[Event::cycles]));
            }
            if (most_per_cycle > 0) {
                cycles = std::min(cycles, (limit.left - 1) / most_per_cycle);
            }
        }
        return cycles;
    }

    /// How many times `events` can happen with the slice and the turn going on afterwards.
    u64 repeats_outlasted(const EventCounts& events, Level level) const {
        u64 repeats = (std::max<u64>(turn_left_, 1) - 1) / std::max<u64>(events[Event::cycles], 1);
        for (const Limit& limit : limits_) {
            if (const u64 each = events.sum(limit.events); each > 0 && limit.levels.has(level)) {
                repeats = std::min(repeats, (limit.left - 1) / each);
            }
        }
        return repeats;
    }

private:
    /// A cap on cycles, which keeps the sums here far from overflow. It is two years at 1 GHz.
    static constexpr u64 most = bit(56);

    struct Limit {
        EventSet events = 0;
        Levels levels;
        /// How many of its events count time.
        u32 time_events = 0;
        u64 left = 0;
        u64 total_seen = 0;
    };

    template <typename Count>
    bool outlasts(const EventArray<Count>& events, Level level) const {
        return std::ranges::all_of(limits_, [&](const Limit& limit) {
            return limit.left > (limit.levels.has(level) ? events.sum(limit.events) : 0);
        });
    }

    void add_limit(const Allowance& allowance) {
        Limit limit{allowance.events, allowance.levels, 0, allowance.remaining,
                    totals_.sum(allowance.events, allowance.levels)};
        for_each_bit(allowance.events & time_events, [&](unsigned /*event*/) { ++limit.time_events; });
        limits_.push_back(limit);
    }

    const EventTotals& totals_;
    /// The first is for cycles at any level.
    std::vector<Limit> limits_;
    u64 turn_left_ = 0;
    bool over_ = false;
    bool fresh_ = true;
};

}  // namespace pmusim
