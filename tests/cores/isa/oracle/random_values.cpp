#include "tests/cores/isa/oracle/random_values.hpp"

#include <array>

#include "tests/cores/isa/oracle/guests/layout.h"

namespace pmusim::test::oracle {
namespace {

unsigned exponent_width(unsigned width) {
    constexpr std::array<unsigned, 3> half_single_double = {5, 8, 11};
    return half_single_double[width / 32];
}

}  // namespace

u64 random_integer(Random& random, unsigned width) {
    const u64 near_zero = random.below(3) - 1;
    const u64 any = random.next();
    const std::array choices = {
        near_zero,
        bit(width - 1) + near_zero,
        bit(random.below(width)) + near_zero,
        near_zero - bit(random.below(width)),
        random.below(width + 3),  // a shift amount
        0 - random.below(width + 3),
        any >> (64 - 1 - random.below(width)),
        any,
        any,
        any,
    };
    return pick(random, choices) & low_mask(width);
}

u64 random_float(Random& random, unsigned width) {
    const unsigned fraction_width = width - 1 - exponent_width(width);
    const u64 highest = low_mask(exponent_width(width));
    const u64 bias = highest / 2;
    const u64 any = random.next();
    const u64 around_one = bias - 3 + random.below(8);
    const u64 near_integer_limits = bias + random.below(34);
    // The product of two numbers with this exponent is close to overflow or underflow.
    const u64 near_root_of_limits = (one_in(random, 2) ? bias / 2 : bias + bias / 2) + random.below(3);
    const u64 exponent =
        pick(random, std::array{u64{0}, 1 + random.below(2), highest, highest - 1, around_one, around_one,
                                around_one, near_integer_limits, near_root_of_limits, random.next()});
    const u64 few_high_bits = any << (fraction_width - 1 - random.below(4));
    const u64 fraction = pick(random, std::array{u64{0}, u64{0}, u64{1}, ~u64{0}, few_high_bits,
                                                 any << random.below(fraction_width), any, any});
    return random.below(2) << (width - 1) | (exponent & highest) << fraction_width |
           (fraction & low_mask(fraction_width));
}

u64 random_vector(Random& random) {
    const bool floating = one_in(random, 2);
    const unsigned width =
        floating ? pick(random, std::array<u64, 7>{16, 32, 32, 32, 64, 64, 64}) : 8U << random.below(4);
    u64 vector = 0;
    for (unsigned position = 0; position < 64; position += width) {
        vector |= (floating ? random_float(random, width) : random_integer(random, width)) << position;
    }
    return vector;
}

u64 random_code_address(Random& random) {
    const u64 address = oracle_code_address + random.below(oracle_code_size);
    return one_in(random, 2) ? align_down(address, 4) : address | 1;
}

}  // namespace pmusim::test::oracle
