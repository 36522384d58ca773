#pragma once

#include <string>

#include "base/bits.hpp"

namespace pmusim {

/// A modelled routine has no code. Its symbol gives it a name and a range of addresses for the samples that
/// land in it.
struct KernelSymbol {
    std::string name;
    u64 address = 0;
    u64 size = 0;
};

}  // namespace pmusim
