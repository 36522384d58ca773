#pragma once

#include "cores/isa/arm32/integer/tables.hpp"

namespace pmusim::arm32::system {

/// The row of a privileged instruction, or of one that does more under a real kernel; else user mode's.
const integer::Row& find_system_row(integer::Form form, u32 word);

}  // namespace pmusim::arm32::system
