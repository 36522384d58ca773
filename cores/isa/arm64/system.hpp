#pragma once

#include "cores/isa/arm64/decoder.hpp"

namespace pmusim::arm64 {

/// Decodes an MRS (if L is set) or an MSR between register t and a system register that is not in a slot.
/// `syndrome` is the detail of the trap if the register's owner refuses the access.
void decode_register_access(const Decoder& decoder, const Fields& fields, SystemRegister id,
                            u64 syndrome = 0);

}  // namespace pmusim::arm64
