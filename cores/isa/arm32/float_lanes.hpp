#pragma once

#include "cores/isa/simd/lanes.hpp"

/// The single-precision lane functions that differ from AArch64's, in that they round their product first.
namespace pmusim::arm32::unfused {

using simd::Lane;

i128 multiply_add(const Lane& lane);
i128 multiply_subtract(const Lane& lane);

/// The Newton-Raphson steps, 2 - nm and (3 - nm) / 2.
i128 reciprocal_step(const Lane& lane);
i128 reciprocal_square_root_step(const Lane& lane);

}  // namespace pmusim::arm32::unfused
