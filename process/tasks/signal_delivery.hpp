#pragma once

#include "process/tasks/context.hpp"

// These functions carry a signal from its sender to its handler.
namespace pmusim::process {

SignalInfo sent_by(const Task& sender, int signal, int code);
/// Returns whether the signal would be discarded if it were sent now.
bool is_dropped(const Task& task, int signal);

// Sending takes no simulated time, so it is safe in any context. It wakes or interrupts the thread that has
// to act.
void send_signal(GlobalState& globals, Task& task, const SignalInfo& info);
/// The signal goes to the first thread that does not block it, or waits until there is one.
void send_signal(GlobalState& globals, Process& process, SignalInfo info);
/// Sends the signal for a fault, like Linux's `force_sig_info`. If the signal is blocked or ignored, it kills
/// the process.
void force_signal(Task& task, const SignalInfo& info);
/// Gives back to the process those of its signals that the task was given but now blocks, or all of them if
/// the task is ending. Returns whether there were any.
bool retarget_process_signals(GlobalState& globals, Task& task);

/// Returns the signals that are pending for the task or for its process.
SignalSet pending_signals(const Task& task);
/// Returns the pending signal that would now run a handler, or stop or end the task.
std::optional<int> next_signal(Task& task);
/// Returns the first pending signal in `wanted`, whether or not it is blocked.
std::optional<int> next_among(const Task& task, SignalSet wanted);
/// Removes one instance of a pending signal.
SignalInfo take_signal(const Context& context, int signal);
/// Takes a pending signal and does what its action says.
void deliver_signal(const Context& context, int signal);
/// Discards these pending signals from the process and from each of its threads.
void discard_signals(Process& process, SignalSet unwanted);

}  // namespace pmusim::process
