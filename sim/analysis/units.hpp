#pragma once

#include "base/clock.hpp"

namespace pmusim {

/// A share times this is in per cent.
inline constexpr double per_cent = 100;

constexpr double in_seconds(Picoseconds time) {
    return static_cast<double>(time) / picoseconds_per_second;
}

}  // namespace pmusim
