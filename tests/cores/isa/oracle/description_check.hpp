#pragma once

#include "tests/cores/isa/oracle/bench.hpp"

namespace pmusim::test::oracle {

/// Checks the Instruction that `word` decodes to against its `effect` on `before`, and against its effect on
/// similar states. The word must be in place on `bench`. Returns the complaints, or an empty string.
std::string check_description(const Target& target, Bench& bench, const Word& word, const State& before,
                              const Effect& effect, const Registers& unrelated);

}  // namespace pmusim::test::oracle
