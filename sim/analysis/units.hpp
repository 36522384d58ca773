#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// Multiplying a fraction by this gives a percentage.
inline constexpr double per_cent = 100;

constexpr double in_seconds(Picoseconds time) {
    return static_cast<double>(time) / picoseconds_per_second;
}

}  // namespace pmusim
