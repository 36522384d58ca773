#pragma once

#include "cores/isa/simd/estimates.hpp"
#include "cores/isa/simd/float_lanes.hpp"

/// This namespace adds the floating-point lane functions that only AArch64 has. Their multiply-adds are
/// fused.
namespace pmusim::arm64::fp {

using namespace simd::fp;
using simd::Lane;

i128 negated_multiply(const Lane& lane);
/// Models FMULX, for which infinity times zero is two.
i128 extended_multiply(const Lane& lane);
i128 multiply_add(const Lane& lane);
i128 multiply_subtract(const Lane& lane);
i128 divide(const Lane& lane);
i128 square_root(const Lane& lane);

/// These two prefer a number to a quiet NaN.
i128 minimum_number(const Lane& lane);
i128 maximum_number(const Lane& lane);

/// Of the roundings to an integral value, only round_exactly() raises inexact.
i128 round_quietly(const Lane& lane, Rounding rounding);
i128 round_as_configured(const Lane& lane);
i128 round_exactly(const Lane& lane);
template <Rounding Mode>
i128 round(const Lane& lane) {
    return round_quietly(lane, Mode);
}

i128 to_double(const Lane& lane);
i128 to_single(const Lane& lane);
i128 to_odd_single(const Lane& lane);

i128 reciprocal_exponent(const Lane& lane);
/// These compute the Newton-Raphson steps 2 - nm and (3 - nm) / 2.
i128 reciprocal_step(const Lane& lane);
i128 reciprocal_square_root_step(const Lane& lane);

}  // namespace pmusim::arm64::fp
