#pragma once

#include "cores/isa/simd/lanes.hpp"

/// These single-precision lane functions differ from AArch64's, because they round the product before they
/// add.
namespace pmusim::arm32::unfused {

using simd::Lane;

i128 multiply_add(const Lane& lane);
i128 multiply_subtract(const Lane& lane);

/// These compute the Newton-Raphson steps 2 - nm and (3 - nm) / 2.
i128 reciprocal_step(const Lane& lane);
i128 reciprocal_square_root_step(const Lane& lane);

}  // namespace pmusim::arm32::unfused
