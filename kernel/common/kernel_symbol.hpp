#pragma once

#include <string>

#include "base/bits.hpp"

namespace pmusim {

/// Where a modelled routine pretends to be, so that samples in it have an address and a name.
struct KernelSymbol {
    std::string name;
    u64 address = 0;
    u64 size = 0;
};

}  // namespace pmusim
