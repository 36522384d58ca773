#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::arm64_port {

/// A handler returns through this page if its program gave no sa_restorer. It is the vDSO's first page, if
/// there is a vDSO.
inline constexpr u64 return_page = 0xffff'f7ff'f000;
Region signal_return_page();

void push_signal_frame(UserMemory& memory, Registers& registers, const SignalDelivery& delivery);
/// Restores the context from the frame at the stack pointer. A bad frame raises SIGSEGV.
Result rt_sigreturn(Call& call);

}  // namespace pmusim::process::arm64_port
