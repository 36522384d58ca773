#pragma once

#include <algorithm>

#include "base/event_source.hpp"
#include "cores/engine/block.hpp"

namespace pmusim {

/// What is left of one call of Engine::run(): it ends with the first instruction that uses up an allowance.
class Slice {
public:
    void begin(u64 cycles, const Budget& budget) {
        // A cap keeps the sums below far from overflow. It is two years at 1 GHz.
        constexpr u64 most_cycles = bit(56);
        allowances_.assign(1, {set_of(Event::cycles), std::min(cycles, most_cycles)});
        for (const Allowance& allowance : budget) {
            if (allowance.events == set_of(Event::cycles)) {
                allowances_[0].remaining = std::min(allowances_[0].remaining, allowance.remaining);
            } else if (allowance.events != 0) {
                allowances_.push_back(allowance);
            }
        }
        over_ = false;
        fresh_ = true;
    }

    bool is_over() const { return over_; }
    /// Nothing has run yet, so the core is in step with the rest of the system.
    bool is_fresh() const { return fresh_; }
    void end() { over_ = true; }

    template <typename Count>
    void charge(const EventArray<Count>& events, u64 times = 1) {
        fresh_ = false;
        for (Allowance& allowance : allowances_) {
            allowance.remaining -= std::min(allowance.remaining, events.sum(allowance.events) * times);
            over_ = over_ || allowance.remaining == 0;
        }
    }

    /// Whether the slice outlasts the block, whatever happens in it.
    bool outlasts(const Block& block, u64 backlog) const {
        return block.most_cycles < Block::must_step &&
               std::ranges::all_of(
                   allowances_,
                   [&](const Allowance& allowance) {
                       const u64 timed =
                           std::popcount(allowance.events & time_events) * (backlog + block.most_cycles);
                       return allowance.remaining > timed + block.most_events.sum(allowance.events);
                   });
    }

    /// The slice outlasts any code that takes fewer cycles than this.
    u64 safe_cycles(const EventTally& most_per_instruction, u32 width) const {
        u64 cycles = allowances_[0].remaining;
        for (const Allowance& allowance : allowances_) {
            const u64 most_per_cycle = std::popcount(allowance.events & time_events) +
                                       width * most_per_instruction.sum(allowance.events);
            if (most_per_cycle > 0) {
                cycles = std::min(cycles, (allowance.remaining - 1) / most_per_cycle);
            }
        }
        return cycles;
    }

    /// How many times `events` can happen with the slice going on afterwards.
    u64 repeats_outlasted(const EventCounts& events) const {
        u64 repeats = allowances_[0].remaining;
        for (const Allowance& allowance : allowances_) {
            if (const u64 each = events.sum(allowance.events); each > 0) {
                repeats = std::min(repeats, (allowance.remaining - 1) / each);
            }
        }
        return repeats;
    }

private:
    /// The first is for cycles.
    Budget allowances_;
    bool over_ = false;
    bool fresh_ = true;
};

}  // namespace pmusim
