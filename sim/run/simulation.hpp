#pragma once

#include <functional>

#include "sim/analysis/run.hpp"

namespace pmusim {

class BoardObserver;
class RunDebugger;

inline constexpr int time_limit_status = 124;
inline constexpr int failure_status = 125;
inline constexpr int signal_status_base = 128;
/// SystemC's time is 64 bits of picoseconds, which is 213 days.
inline constexpr Picoseconds longest_run = 100 * 24 * 3600 * picoseconds_per_second;
/// Without a time limit, the children that outlive the command get this long to finish.
inline constexpr Picoseconds time_for_children = 10 * picoseconds_per_second;

/// How a run reaches the person who started it. None can change a result, but by ending the run.
struct RunHooks {
    /// A message about the guest.
    std::function<void(const std::string&)> notify;
    /// Called often, with the time since the command started. Returns the host signal that is to end the run,
    /// or 0.
    std::function<int(Picoseconds)> poll;
    std::vector<BoardObserver*> board_observers;
    /// It changes a result only if its user does.
    RunDebugger* debugger = nullptr;
    /// Returns the same signal as `poll`, and does nothing else. It is called while a guest waits for the
    /// host.
    std::function<int()> stop_signal;
};

/// Builds the machine and runs the command to its end. SystemC allows this once in a process. Throws
/// if the command cannot start. A later failure ends the run, and is in the result.
RunResult simulate(const RunPlan& plan, Journal& journal, const RunHooks& hooks);

}  // namespace pmusim
