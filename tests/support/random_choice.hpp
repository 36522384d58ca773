#pragma once

#include <string>
#include <vector>

#include "base/random.hpp"

namespace pmusim::test {

inline bool one_in(Random& random, u64 count) {
    return random.below(count) == 0;
}

/// Returns a random element of an array or a vector. A braced list is taken for strings.
template <typename Choices = std::vector<std::string>>
auto pick(Random& random, const Choices& choices) {
    return choices[random.below(choices.size())];
}

}  // namespace pmusim::test
