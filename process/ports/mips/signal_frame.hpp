#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::mips_port {

/// Returns the address of the page through which every handler returns. It is the vDSO's first page, if there
/// is a vDSO.
u64 return_page(const DataModel& model);
Region signal_return_page(const DataModel& model);

void push_signal_frame(UserMemory& memory, Registers& registers, const SignalDelivery& delivery);
/// These two restore the context from the frame at the stack pointer. A bad frame raises SIGSEGV.
Result sigreturn(Call& call);
Result rt_sigreturn(Call& call);

}  // namespace pmusim::process::mips_port
