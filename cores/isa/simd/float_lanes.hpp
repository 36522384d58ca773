#pragma once

#include "cores/isa/simd/lanes.hpp"

/// The lane functions for single precision. Those of one operand take it from `n`.
namespace pmusim::simd::f32 {

i128 negate(const Lane& lane);
i128 absolute(const Lane& lane);
i128 add(const Lane& lane);
i128 subtract(const Lane& lane);
i128 multiply(const Lane& lane);

/// These two round the product first.
i128 multiply_add(const Lane& lane);
i128 multiply_subtract(const Lane& lane);

i128 absolute_difference(const Lane& lane);
i128 minimum(const Lane& lane);
i128 maximum(const Lane& lane);

i128 equal(const Lane& lane);
i128 greater(const Lane& lane);
i128 greater_or_equal(const Lane& lane);
i128 less(const Lane& lane);
i128 less_or_equal(const Lane& lane);
i128 absolute_greater(const Lane& lane);
i128 absolute_greater_or_equal(const Lane& lane);

/// For these two, the fixed-point number counts units of 2^m.
i128 to_fixed(const Lane& lane);
i128 from_fixed(const Lane& lane);

i128 to_half(const Lane& lane);
i128 from_half(const Lane& lane);
i128 to_alternative_half(const Lane& lane);
i128 from_alternative_half(const Lane& lane);

/// The Newton-Raphson steps, 2 - nm and (3 - nm) / 2, with the product rounded.
i128 reciprocal_step(const Lane& lane);
i128 reciprocal_square_root_step(const Lane& lane);

}  // namespace pmusim::simd::f32
