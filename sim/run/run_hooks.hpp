#pragma once

#include <functional>
#include <vector>

#include "base/clock.hpp"

namespace pmusim {

class BoardObserver;
class RunDebugger;

/// Connects a run to the person who started it. No hook can change a result, except by ending the run.
struct RunHooks {
    /// The run calls this often, with the time since the command started. It returns the host signal that is
    /// to end the run, or 0.
    std::function<int(Picoseconds)> poll = [](Picoseconds /*elapsed*/) { return 0; };
    std::vector<BoardObserver*> board_observers;
    /// A debugger changes a result only if its user does.
    RunDebugger* debugger = nullptr;
    /// Returns the same signal as `poll`, and does nothing else. It is called while a guest waits for the
    /// host.
    std::function<int()> stop_signal;
};

}  // namespace pmusim
