#pragma once

#include <array>

#include "base/random.hpp"
#include "cores/isa/float/format.hpp"

namespace pmusim::test {

/// Returns a value that is likely to be special, to round badly, or to lie at the edge of another format's
/// range.
inline u64 edge_case_value(ieee::Format format, Random& random) {
    const u64 highest = low_mask(format.exponent_bits);
    const u64 bias = format.bias();
    const std::array exponents = {u64{0},
                                  highest,
                                  random.below(3),
                                  highest - random.below(3),
                                  bias - 1 + random.below(3),
                                  bias - 1 + random.below(3),
                                  bias - 30 + random.below(96),
                                  bias - 2 + random.below(36),
                                  bias - 152 + random.below(30),
                                  random.next()};
    const u64 run = low_mask(random.below(format.fraction_bits + 1));
    const std::array fractions = {u64{0},       u64{0}, ~u64{0}, run, ~run, run + 1, random.next() & ~run,
                                  random.next()};

    const u64 exponent = exponents.at(random.below(exponents.size())) & highest;
    const u64 fraction = format.fraction(fractions.at(random.below(fractions.size())));
    return format.sign(random.below(2) != 0) | exponent << format.fraction_bits | fraction;
}

}  // namespace pmusim::test
