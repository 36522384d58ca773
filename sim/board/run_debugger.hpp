#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/error.hpp"

namespace pmusim {

class Board;
class ProcessModel;
class SystemCore;

/// A debugger as a run sees it. Any call may stop the machine, for as long as the debugger's user likes.
class RunDebugger {
public:
    /// Ends the run as that signal from the host would.
    using EndRun = std::function<void(int signal)>;

    virtual ~RunDebugger() = default;

    // One of these comes before the first instruction.
    virtual void attach(Board& board, ProcessModel& processes, EndRun end_run) = 0;
    virtual void attach(Board& board, std::span<SystemCore* const> cores, EndRun end_run) = 0;

    /// Called often, while SystemC is not running.
    virtual void poll() = 0;
    /// The run is about to end with this error.
    virtual void show_failure(const std::string& message) = 0;
    virtual void show_end(int exit_status) = 0;
};

/// Calls `run`, whose result has an exit status, and shows the debugger how it has ended.
template <typename Run>
auto run_with(RunDebugger& debugger, Run run) {
    try {
        auto result = run();
        debugger.show_end(result.exit_status);
        return result;
    } catch (const Error& failure) {
        debugger.show_failure(failure.what());
        throw;
    }
}

}  // namespace pmusim
