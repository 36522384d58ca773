#pragma once

#include "process/tasks/abi.hpp"

namespace pmusim::process {

/// Returns Linux's little-endian LP64 ABI for an ARMv8.0-A core.
std::unique_ptr<const Abi> make_arm64_abi(bool has_crypto);

}  // namespace pmusim::process
