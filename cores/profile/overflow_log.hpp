#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "base/event_source.hpp"
#include "cores/profile/function_map.hpp"

namespace pmusim {

/// How far one core has come.
struct Progress {
    u64 instructions = 0;
    /// Idle ones too.
    u64 cycles = 0;
};

/// The instruction with which a counter overflowed. In the kernel, only the routine is known.
struct Overflow {
    Progress progress;
    Level level = Level::user;
    FunctionId function = 0;
    u64 pc = 0;
};

/// Remembers where each of a core's counters last overflowed.
class OverflowLog {
public:
    /// The core is about to run on this budget.
    void expect(const Budget& budget, const EventTotals& totals) {
        expected_.clear();
        for (const Allowance& allowance : budget) {
            expected_.push_back({allowance, totals.sum(allowance.events, allowance.levels)});
        }
    }

    /// The core has stopped at `here`, and never runs past the end of an allowance.
    void check(const EventTotals& totals, const Overflow& here) {
        for (const auto& [allowance, total_before] : expected_) {
            if (totals.sum(allowance.events, allowance.levels) - total_before >= allowance.remaining) {
                last_[allowance.counter] = here;
            }
        }
    }

    /// For the counters of one event, of which the lowest counts and any other is chained to it.
    const std::optional<Overflow>& last(u32 counters) const { return last_[std::countr_zero(counters)]; }

private:
    struct Expected {
        Allowance allowance;
        u64 total_before = 0;
    };

    std::vector<Expected> expected_;
    std::array<std::optional<Overflow>, std::numeric_limits<u32>::digits> last_;
};

}  // namespace pmusim
