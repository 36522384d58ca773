#pragma once

#include "process/tasks/call.hpp"

namespace pmusim::process::arm32_port {

/// A frame is a ucontext_t, and for SA_SIGINFO a siginfo_t before it.
enum class FrameKind : u8 { plain, with_info };

/// The page through which a handler returns if its program names no restorer.
inline constexpr u64 return_page = 0xb6fff000;
Region signal_return_page();

void push_signal_frame(UserMemory& memory, Registers& registers, const SignalDelivery& delivery);
/// From the stack pointer. A bad frame raises SIGSEGV.
void pop_signal_frame(Call& call, FrameKind kind);

}  // namespace pmusim::process::arm32_port
