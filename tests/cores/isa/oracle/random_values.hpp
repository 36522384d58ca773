#pragma once

#include "tests/support/random_choice.hpp"

// Values that favour the edges, where uniform ones would almost never land.
namespace pmusim::test::oracle {

u64 random_integer(Random& random, unsigned width);
/// The bits of an IEEE number of width 16, 32 or 64.
u64 random_float(Random& random, unsigned width);
/// Lanes of one random size, all integers or all floating point.
u64 random_vector(Random& random);
/// Its lowest bit is random too, as it may choose a mode.
u64 random_code_address(Random& random);

}  // namespace pmusim::test::oracle
