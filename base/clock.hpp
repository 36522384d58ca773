#pragma once

#include <limits>

#include "base/bits.hpp"

namespace pmusim {

/// True simulated time.
using Picoseconds = u64;
/// Time as the modelled kernel believes it to be.
using Nanoseconds = u64;

inline constexpr u64 never = std::numeric_limits<u64>::max();
inline constexpr u64 picoseconds_per_nanosecond = 1'000;
inline constexpr u64 picoseconds_per_second = 1'000'000'000'000;
inline constexpr u64 nanoseconds_per_second = 1'000'000'000;

/// value * numerator / denominator, rounded down, with no overflow on the way. Saturates at `never`.
constexpr u64 scale(u64 value, u64 numerator, u64 denominator) {
    const u128 result = u128{value} * numerator / denominator;
    return result > never ? never : static_cast<u64>(result);
}

constexpr u64 scale_rounding_up(u64 value, u64 numerator, u64 denominator) {
    const u128 result = (u128{value} * numerator + denominator - 1) / denominator;
    return result > never ? never : static_cast<u64>(result);
}

/// A clock whose edge 0 is at time 0. Periods are rarely whole picoseconds, so it converts totals only.
class Clock {
public:
    constexpr explicit Clock(u64 hz) : hz_(hz) {}

    constexpr u64 hz() const { return hz_; }
    /// The first picosecond at which edge `tick` has happened.
    constexpr Picoseconds time_of(u64 tick) const {
        return scale_rounding_up(tick, picoseconds_per_second, hz_);
    }
    /// The last edge at or before `time`.
    constexpr u64 tick_at(Picoseconds time) const { return scale(time, hz_, picoseconds_per_second); }
    /// The first edge at or after `time`.
    constexpr u64 tick_from(Picoseconds time) const { return time == 0 ? 0 : tick_at(time - 1) + 1; }

private:
    u64 hz_;
};

}  // namespace pmusim
