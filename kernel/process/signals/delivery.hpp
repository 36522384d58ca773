#pragma once

#include "kernel/process/context.hpp"

// A signal's way from its sender to its handler.
namespace pmusim::process {

SignalInfo sent_by(const Task& sender, int signal, int code);
/// Whether the signal would be lost if it were sent now.
bool is_dropped(const Task& task, int signal);
/// Also wakes the task, if the signal ends its wait.
void send_signal(System& system, Task& task, const SignalInfo& info);
/// For a fault, which kills if it is blocked or ignored.
void force_signal(Task& task, const SignalInfo& info);

/// The pending signal that would now run a handler or end the task.
std::optional<int> next_signal(Task& task);
/// Removes one instance of a pending signal.
SignalInfo take_signal(const Context& context, int signal);
/// Takes a pending signal and does what its action says.
void deliver_signal(const Context& context, int signal);

}  // namespace pmusim::process
