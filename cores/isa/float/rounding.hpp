#pragma once

#include "cores/isa/float/environment.hpp"
#include "cores/isa/float/format.hpp"

namespace pmusim::ieee {

/// This is the finite number significand * 2^exponent, with a significand below 2^127. An inexact number has
/// a sticky lowest bit, well below the bit at which it will be rounded.
struct Unpacked {
    bool negative = false;
    int exponent = 0;
    u128 significand = 0;

    /// Returns the position of the significand's highest set bit.
    int top_bit() const {
        const u64 high = significand >> 64;
        return high != 0 ? 127 - std::countl_zero(high)
                         : 63 - std::countl_zero(static_cast<u64>(significand));
    }

    /// Returns the same number with the significand's highest bit at `place`. The number must not be zero.
    Unpacked normalised(int place) const {
        const int shift = place - top_bit();
        return {negative, exponent - shift, significand << shift};
    }
};

/// `value` must be finite.
Unpacked unpack(Format format, u64 value);

struct Rounded {
    u128 count = 0;
    bool inexact = false;
};

/// Returns the magnitude of `number` in units of 2^`unit`. The count must fit in 128 bits.
Rounded round_to_multiple(const Unpacked& number, int unit, Rounding rounding);

/// Rounds to `format`, and raises overflow, underflow and inexact.
u64 pack(Format format, const Unpacked& number, Environment& environment);

}  // namespace pmusim::ieee
