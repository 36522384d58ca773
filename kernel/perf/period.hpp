#pragma once

#include <algorithm>

#include "kernel/common/settings.hpp"

namespace pmusim {

/// Returns frequency mode's next period after `count` events in `interval`. The period moves an eighth of the
/// way to the one that would give `frequency` samples a second at that rate. Models Linux's
/// `perf_calculate_period`, and the filter in `perf_adjust_period`.
///
/// The error is one-sided. An interval that reads too short can raise the period without limit, while one
/// that reads too long lowers it by an eighth at most.
constexpr u64 next_period(u64 period, u64 count, Nanoseconds interval, u64 frequency,
                          PerfSettings::Rounding rounding) {
    constexpr i128 smoothing = 8;
    constexpr i128 longest = bit(62);
    const auto ideal = static_cast<i128>(u128{count} * nanoseconds_per_second / (u128{interval} * frequency));
    const i128 error = ideal - period;
    const bool rounds_down = error < 0 && rounding == PerfSettings::Rounding::away_from_zero;
    const i128 step = (error + (rounds_down ? 1 - smoothing : smoothing - 1)) / smoothing;
    return static_cast<u64>(std::clamp<i128>(period + step, 1, longest));
}

}  // namespace pmusim
