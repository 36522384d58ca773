#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::mips_port {

/// The page through which every handler returns.
u64 return_page(const DataModel& model);
Region signal_return_page(const DataModel& model);

void push_signal_frame(UserMemory& memory, Registers& registers, const SignalDelivery& delivery);
/// A bad frame raises SIGSEGV.
Result sigreturn(Call& call);
Result rt_sigreturn(Call& call);

}  // namespace pmusim::process::mips_port
