#pragma once

#include "cores/isa/float/format.hpp"
#include "cores/isa/simd/lanes.hpp"

/// AArch64's floating-point lane functions. Unlike AArch32's, they serve both precisions, obey FPCR and fuse
/// their products. Those of one operand take it from `n`.
namespace pmusim::arm64::real {

using ieee::Rounding;
using simd::Lane;

constexpr ieee::Format format_with(unsigned bits) {
    return bits == 32 ? ieee::binary32 : ieee::binary64;
}

i128 negate(const Lane& lane);
i128 absolute(const Lane& lane);
i128 add(const Lane& lane);
i128 subtract(const Lane& lane);
i128 absolute_difference(const Lane& lane);
i128 multiply(const Lane& lane);
i128 negated_multiply(const Lane& lane);
/// Infinity times zero is two.
i128 extended_multiply(const Lane& lane);
i128 multiply_add(const Lane& lane);
i128 multiply_subtract(const Lane& lane);
i128 divide(const Lane& lane);
i128 square_root(const Lane& lane);

i128 minimum(const Lane& lane);
i128 maximum(const Lane& lane);
/// These two prefer a number to a quiet NaN.
i128 minimum_number(const Lane& lane);
i128 maximum_number(const Lane& lane);

i128 equal(const Lane& lane);
i128 greater(const Lane& lane);
i128 greater_or_equal(const Lane& lane);
i128 less(const Lane& lane);
i128 less_or_equal(const Lane& lane);
i128 absolute_greater(const Lane& lane);
i128 absolute_greater_or_equal(const Lane& lane);

/// Of the roundings to an integral value, only round_exactly() raises inexact.
i128 round_quietly(const Lane& lane, Rounding rounding);
i128 round_as_configured(const Lane& lane);
i128 round_exactly(const Lane& lane);
template <Rounding Mode>
i128 round(const Lane& lane) {
    return round_quietly(lane, Mode);
}

/// For these, the fixed-point number counts units of 2^m.
i128 from_fixed(const Lane& lane);
i128 rounded_to_fixed(const Lane& lane, Rounding rounding);
template <Rounding Mode>
i128 to_fixed(const Lane& lane) {
    return rounded_to_fixed(lane, Mode);
}

i128 to_double(const Lane& lane);
i128 to_single(const Lane& lane);
i128 to_odd_single(const Lane& lane);

i128 reciprocal_estimate(const Lane& lane);
i128 reciprocal_square_root_estimate(const Lane& lane);
i128 reciprocal_exponent(const Lane& lane);
/// The Newton-Raphson steps, 2 - nm and (3 - nm) / 2.
i128 reciprocal_step(const Lane& lane);
i128 reciprocal_square_root_step(const Lane& lane);

}  // namespace pmusim::arm64::real
