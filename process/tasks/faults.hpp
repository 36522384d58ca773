#pragma once

#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Handles any trap other than an interrupt or a system call, by resolving its cause or raising the signal
/// for it.
void handle_fault(const Context& context, const Trap& trap);

}  // namespace pmusim::process
