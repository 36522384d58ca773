#pragma once

#include <array>
#include <limits>

#include "cores/isa/float/environment.hpp"

/// This namespace applies operations to each element of a vector, in the terms of ARM's Advanced SIMD.
namespace pmusim::simd {

using Vector = std::array<u64, 2>;

/// A status collects the exceptions and the saturation of one instruction.
struct Status {
    ieee::Environment environment;
    bool saturated = false;
};

/// A lane holds one element of each operand and of the old destination, extended so that nothing overflows.
struct Lane {
    i128 n;
    i128 m;
    i128 d;
    /// This is the width of `n`.
    unsigned bits;
    bool is_signed;
    ieee::Environment& environment;
};

/// A lane function returns the exact result, which is fitted to the destination afterwards.
using LaneFunction = i128 (*)(const Lane&);

/// This says how an exact result gets into the destination.
enum class Finish : u8 {
    wrap,
    add,
    subtract,
    saturate,
    saturate_unsigned,
    saturating_add,  // This saturates both the result and the sum.
    saturating_subtract,
};

constexpr bool accumulates(Finish finish) {
    return finish != Finish::wrap && finish != Finish::saturate && finish != Finish::saturate_unsigned;
}

constexpr bool saturates(Finish finish) {
    return finish != Finish::wrap && finish != Finish::add && finish != Finish::subtract;
}

/// A shape describes the elements that an instruction works on. It fits in an op's `imm`.
struct Shape {
    u8 count = 0;
    u8 d_bits = 0;
    u8 n_bits = 0;
    /// This is 0 if `immediate` stands in for every element of m.
    u8 m_bits = 0;
    bool is_signed = false;
    Finish finish = Finish::wrap;
    i16 immediate = 0;
};

/// Returns the low `bits` bits of `value` as a signed or unsigned number.
constexpr i128 extend(i128 value, unsigned bits, bool is_signed) {
    const auto low = static_cast<u64>(value);
    return is_signed ? i128{sign_extend(low, bits)} : i128{low & low_mask(bits)};
}

/// Returns a doubleword that has the low `bits` bits of `element` in every element.
constexpr u64 replicate(u64 element, unsigned bits) {
    return (element & low_mask(bits)) * (~u64{0} / low_mask(bits));
}

/// Applies `function` to each lane. The part of the result beyond the shape's elements is zero.
Vector apply(LaneFunction function, Shape shape, const Vector& d, const Vector& n, const Vector& m,
             Status& status);

/// This is a faster apply() for a doubleword of elements of one width, where the result wraps and signs do
/// not matter.
template <LaneFunction Function, std::unsigned_integral Element>
u64 apply_uniformly(u64 d, u64 n, u64 m) {
    using Elements = std::array<Element, 64 / std::numeric_limits<Element>::digits>;
    const auto left = std::bit_cast<Elements>(n);
    const auto right = std::bit_cast<Elements>(m);
    auto result = std::bit_cast<Elements>(d);
    ieee::Environment unused;
    for (std::size_t index = 0; index < result.size(); ++index) {
        const Lane lane{left[index], right[index], result[index], 8 * sizeof(Element), false, unused};
        result[index] = static_cast<Element>(Function(lane));
    }
    return std::bit_cast<u64>(result);
}

}  // namespace pmusim::simd
