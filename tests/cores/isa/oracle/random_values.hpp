#pragma once

#include "tests/support/random_choice.hpp"

// These functions favour edge cases, which uniform random values would almost never hit.
namespace pmusim::test::oracle {

u64 random_integer(Random& random, unsigned width);
/// Returns the bits of an IEEE number of width 16, 32 or 64.
u64 random_float(Random& random, unsigned width);
/// Returns lanes of one random size, which are all integers or all floating point.
u64 random_vector(Random& random);
/// Returns an address in the code area. Its lowest bit is random too, since that may choose a mode.
u64 random_code_address(Random& random);

}  // namespace pmusim::test::oracle
