#pragma once

#include <span>
#include <string>

#include <capstone/capstone.h>

#include "base/bits.hpp"

namespace pmusim {

/// Returns the first instruction of `code` as Capstone spells it, or its bytes if Capstone does not know it.
std::string disassemble_with_capstone(cs_arch architecture, unsigned mode, u64 address,
                                      std::span<const u8> code);

}  // namespace pmusim
