#pragma once

#include "cores/isa/float/environment.hpp"
#include "cores/isa/float/format.hpp"

namespace pmusim::ieee {

/// A finite number: significand * 2^exponent, with a significand below 2^127. An inexact one has its lowest
/// bit set, well below the place at which it will be rounded.
struct Real {
    bool negative = false;
    int exponent = 0;
    u128 significand = 0;

    /// The place of the significand's highest set bit.
    int top_bit() const {
        const u64 high = significand >> 64;
        return high != 0 ? 127 - std::countl_zero(high)
                         : 63 - std::countl_zero(static_cast<u64>(significand));
    }

    /// The same non-zero number, shifted up until its highest bit is at `place`.
    Real normalised(int place) const {
        const int shift = place - top_bit();
        return {negative, exponent - shift, significand << shift};
    }
};

/// `value` must be finite.
Real unpack(Format format, u64 value);

struct Multiple {
    u128 count = 0;
    bool inexact = false;
};

/// The magnitude of `number` in units of 2^`unit`, which must fit.
Multiple round_to_multiple(const Real& number, int unit, Rounding rounding);

/// Rounds to `format`, and raises overflow, underflow and inexact.
u64 pack(Format format, const Real& number, Environment& environment);

}  // namespace pmusim::ieee
