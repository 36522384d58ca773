#pragma once

#include "cores/isa/float/format.hpp"
#include "cores/isa/simd/lanes.hpp"

/// AArch32 and AArch64 share these lane functions for singles and doubles. A function of one operand takes it
/// from `n`.
namespace pmusim::simd::fp {

using ieee::Rounding;

constexpr ieee::Format format_with(unsigned bits) {
    return bits == 32 ? ieee::binary32 : ieee::binary64;
}

i128 negate(const Lane& lane);
i128 absolute(const Lane& lane);
i128 add(const Lane& lane);
i128 subtract(const Lane& lane);
i128 absolute_difference(const Lane& lane);
i128 multiply(const Lane& lane);
i128 minimum(const Lane& lane);
i128 maximum(const Lane& lane);

i128 equal(const Lane& lane);
i128 greater(const Lane& lane);
i128 greater_or_equal(const Lane& lane);
i128 less(const Lane& lane);
i128 less_or_equal(const Lane& lane);
i128 absolute_greater(const Lane& lane);
i128 absolute_greater_or_equal(const Lane& lane);

/// In these three, the fixed-point number counts units of 2^m.
i128 from_fixed(const Lane& lane);
i128 rounded_to_fixed(const Lane& lane, Rounding rounding);
template <Rounding Mode = Rounding::toward_zero>
i128 to_fixed(const Lane& lane) {
    return rounded_to_fixed(lane, Mode);
}

/// These four convert between single and half precision.
i128 to_half(const Lane& lane);
i128 from_half(const Lane& lane);
i128 to_alternative_half(const Lane& lane);
i128 from_alternative_half(const Lane& lane);

}  // namespace pmusim::simd::fp
