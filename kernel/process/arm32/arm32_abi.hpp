#pragma once

#include "kernel/process/abi.hpp"

namespace pmusim::process {

/// Linux's little-endian EABI, on an ARMv7-A core with these features.
std::unique_ptr<const Abi> make_arm32_abi(const std::vector<std::string>& features);

}  // namespace pmusim::process
