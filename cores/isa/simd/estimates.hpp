#pragma once

#include "cores/isa/simd/lanes.hpp"

/// ARM's eight-bit estimates of 1 / n and 1 / sqrt(n).
namespace pmusim::simd {

/// For unsigned 32-bit fractions.
i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);

/// For singles and doubles.
namespace real {

i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);

}  // namespace real
}  // namespace pmusim::simd
