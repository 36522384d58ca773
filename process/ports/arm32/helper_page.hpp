#pragma once

#include "process/memory/address_space.hpp"

namespace pmusim::process::arm32_port {

/// Returns the page of Linux's user helpers (`kuser_helpers`), which programs call at fixed addresses.
Region helper_page();

}  // namespace pmusim::process::arm32_port
