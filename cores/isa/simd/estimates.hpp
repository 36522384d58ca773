#pragma once

#include "cores/isa/simd/lanes.hpp"

/// ARM's eight-bit estimates of 1 / n and 1 / sqrt(n).
namespace pmusim::simd {

/// For unsigned 32-bit fractions.
i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);

/// For single precision. The environment must flush to zero and give default NaNs.
namespace f32 {

i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);

}  // namespace f32
}  // namespace pmusim::simd
