#pragma once

#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Any trap but an interrupt or a system call: mends its cause, or raises the signal for it.
void handle_fault(const Context& context, const Trap& trap);

}  // namespace pmusim::process
