#pragma once

#include "cores/isa/arm64/vectors.hpp"

/// This header has the forms in which Advanced SIMD applies a lane function to registers.
///
/// A row's letters say where its operands are. S chooses the scalar form and U unsigned elements. The size of
/// the narrowest element is in z, or in f for floating point, or in a shift: l to the left or r to the right.
/// The second operand is that shift, or register m, or its element H:L:M, or else zero.
namespace pmusim::arm64 {

/// This is a set of element sizes, with one bit for each.
using Sizes = u8;

namespace sizes {

inline constexpr Sizes none = 0;
inline constexpr Sizes b = bit(0);
inline constexpr Sizes h = bit(1);
inline constexpr Sizes s = bit(2);
inline constexpr Sizes d = bit(3);
inline constexpr Sizes hs = h | s;
inline constexpr Sizes sd = s | d;
inline constexpr Sizes bhs = b | hs;
inline constexpr Sizes bhsd = bhs | d;

}  // namespace sizes

enum class Form : u8 {
    same,
    /// For these three, Q chooses the half that holds the narrow elements.
    lengthening,
    widening,  // Only m is narrow.
    narrowing,
    pairwise,
    /// Each element of n is a pair of narrow ones.
    joined_pairs,
    /// These two reduce n to one element. In the scalar form, n has two elements.
    across,
    across_lengthening,
};

/// The traits say what a lane function needs besides n and m.
struct Traits {
    bool floating = false;
    bool multiplies = false;
    bool divides = false;
    bool reads_destination = false;
};

struct LaneRule {
    Form form = Form::same;
    /// A row without a size field has exactly one vector size.
    Sizes vector_sizes = sizes::none;
    Sizes scalar_sizes = sizes::none;
    simd::Finish finish = simd::Finish::wrap;
    Traits traits;
};

void apply_lanes(Cpu& cpu, const Op& op, simd::LaneFunction function);

template <simd::LaneFunction Function>
void run_lanes(Cpu& cpu, const Op& op) {
    apply_lanes(cpu, op, Function);
}

/// `run` must call apply_lanes().
void decode_lanes(Decoder& decoder, const Fields& fields, OpHandler run, const LaneRule& rule);

template <simd::LaneFunction Function, Form Applied, Sizes Vector, Sizes Scalar, simd::Finish Finish,
          Traits Needs>
void lanes(Decoder& decoder, const Fields& fields) {
    decode_lanes(decoder, fields, handler<run_lanes<Function>>, {Applied, Vector, Scalar, Finish, Needs});
}

}  // namespace pmusim::arm64
