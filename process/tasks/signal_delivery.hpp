#pragma once

#include "process/tasks/context.hpp"

// A signal's way from its sender to its handler.
namespace pmusim::process {

SignalInfo sent_by(const Task& sender, int signal, int code);
/// Whether the signal would be lost if it were sent now.
bool is_dropped(const Task& task, int signal);

// Sending takes no time, so it suits any context. It wakes or interrupts the thread that has to act.
void send_signal(GlobalState& globals, Task& task, const SignalInfo& info);
/// The signal goes to the first thread that does not block it, or waits until there is one.
void send_signal(GlobalState& globals, Process& process, SignalInfo info);
/// For a fault, which kills if it is blocked or ignored.
void force_signal(Task& task, const SignalInfo& info);
/// Passes on those signals for its process that the task was given and no longer takes. Returns whether
/// there were any.
bool return_unwanted_signals(GlobalState& globals, Task& task);

/// Those of the task and of its process.
SignalSet pending_signals(const Task& task);
/// The pending signal that would now run a handler, or stop or end the task.
std::optional<int> next_signal(Task& task);
/// The first of these that is pending, blocked or not.
std::optional<int> next_among(const Task& task, SignalSet wanted);
/// Removes one instance of a pending signal.
SignalInfo take_signal(const Context& context, int signal);
/// Takes a pending signal and does what its action says.
void deliver_signal(const Context& context, int signal);
/// From every thread.
void discard_signals(Process& process, SignalSet unwanted);

}  // namespace pmusim::process
