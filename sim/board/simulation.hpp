#pragma once

#include <functional>

#include "sim/analysis/run.hpp"

namespace pmusim {

class BoardObserver;
class RunDebugger;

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
};

/// Builds the machine and runs the command to its end. SystemC allows this once in a process.
RunResult simulate(const RunPlan& plan, Journal& journal, const RunHooks& hooks);

}  // namespace pmusim
