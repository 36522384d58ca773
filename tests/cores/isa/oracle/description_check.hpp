#pragma once

#include "tests/cores/isa/oracle/bench.hpp"

namespace pmusim::test::oracle {

/// How the description of `word`, which is in place on `bench`, is belied by its `effect` on `before` or by
/// its effect on states like it. Empty if it is not.
std::string check_description(const Target& target, Bench& bench, const Word& word, const State& before,
                              const Effect& effect, const Registers& unrelated);

}  // namespace pmusim::test::oracle
