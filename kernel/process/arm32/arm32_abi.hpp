#pragma once

#include "kernel/process/abi.hpp"

namespace pmusim::process {

/// Linux's little-endian EABI, on an ARMv7-A core.
std::unique_ptr<const Abi> make_arm32_abi(bool has_neon);

}  // namespace pmusim::process
