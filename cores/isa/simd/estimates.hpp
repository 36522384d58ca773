#pragma once

#include "cores/isa/simd/lanes.hpp"

/// These functions compute ARM's eight-bit estimates of 1 / n and 1 / sqrt(n).
namespace pmusim::simd {

/// These two take unsigned 32-bit fractions.
i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);

/// These two take singles and doubles.
namespace fp {

i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);

}  // namespace fp
}  // namespace pmusim::simd
