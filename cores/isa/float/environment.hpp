#pragma once

#include "base/bits.hpp"

namespace pmusim::ieee {

/// The first four are numbered as in ARM's RMode field.
enum class Rounding : u8 { nearest_even, up, down, toward_zero, nearest_away };

/// In the places that ARM's status registers give them.
namespace exception {

inline constexpr u8 invalid = bit(0);
inline constexpr u8 divide_by_zero = bit(1);
inline constexpr u8 overflow = bit(2);
inline constexpr u8 underflow = bit(3);
inline constexpr u8 inexact = bit(4);
/// An operand was flushed to zero.
inline constexpr u8 input_denormal = bit(7);

}  // namespace exception

/// The choices that IEEE 754 leaves to an architecture or a program, and the exceptions raised so far.
struct Environment {
    Rounding rounding = Rounding::nearest_even;
    /// Subnormal operands count as zero.
    bool flush_operands = false;
    /// Tiny results become zero, and raise underflow alone.
    bool flush_results = false;
    /// Every NaN result is the default NaN. Otherwise it is the first signalling operand, made quiet, or else
    /// the first quiet one.
    bool default_nan = false;
    /// As on MIPS before 2008: a set top fraction bit means signalling, and such a NaN is made quiet by
    /// replacing it with the default NaN.
    bool legacy_nans = false;
    /// MIPS decides whether a result is tiny after rounding, ARM before.
    bool tiny_after_rounding = false;
    /// Operations only add to it. They are quicker when `inexact` is there already.
    u8 raised = 0;
};

enum class Order : u8 { less, equal, greater, unordered };

/// Whether a quiet NaN makes a comparison invalid.
enum class Comparison : u8 { quiet, signalling };

}  // namespace pmusim::ieee
