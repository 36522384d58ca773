#pragma once

#include <limits>

#include "base/bits.hpp"

namespace pmusim {

/// True simulated time is counted in picoseconds since reset.
using Picoseconds = u64;
/// The modelled kernel keeps its own time in nanoseconds, and that time can differ from the true one.
using Nanoseconds = u64;

inline constexpr u64 never = std::numeric_limits<u64>::max();
inline constexpr u64 picoseconds_per_nanosecond = 1'000;
inline constexpr u64 picoseconds_per_second = 1'000'000'000'000;
inline constexpr u64 nanoseconds_per_second = 1'000'000'000;

/// Returns value * numerator / denominator, rounded down. The product cannot overflow, and the result
/// saturates at `never`.
constexpr u64 scale(u64 value, u64 numerator, u64 denominator) {
    const u128 result = u128{value} * numerator / denominator;
    return result > never ? never : static_cast<u64>(result);
}

constexpr u64 scale_rounding_up(u64 value, u64 numerator, u64 denominator) {
    const u128 result = (u128{value} * numerator + denominator - 1) / denominator;
    return result > never ? never : static_cast<u64>(result);
}

/// Converts between time and the ticks of a clock whose tick 0 is at time 0. A period is rarely a whole
/// number of picoseconds, so only totals since reset are converted, and rounding errors cannot build up.
class Clock {
public:
    constexpr explicit Clock(u64 hz) : hz_(hz) {}

    constexpr u64 hz() const { return hz_; }
    /// Returns the first picosecond by which `tick` has happened.
    constexpr Picoseconds time_of(u64 tick) const {
        return scale_rounding_up(tick, picoseconds_per_second, hz_);
    }
    /// Returns the last tick at or before `time`.
    constexpr u64 tick_at(Picoseconds time) const { return scale(time, hz_, picoseconds_per_second); }
    /// Returns the first tick at or after `time`.
    constexpr u64 tick_from(Picoseconds time) const { return time == 0 ? 0 : tick_at(time - 1) + 1; }

private:
    u64 hz_;
};

}  // namespace pmusim
