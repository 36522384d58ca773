#pragma once

#include <functional>
#include <span>
#include <string>

namespace pmusim {

class Board;
class LinuxProcessModel;
class PrivilegedCore;

/// What a run does for its debugger.
struct RunServices {
    /// Called often while the machine stands still. Returns the host signal that is to end the run, or 0.
    std::function<int()> serve_host;
    /// Ends the run as that signal from the host would. It may not return.
    std::function<void(int signal)> end_run;
};

/// A debugger as a run sees it. Any call may stop the machine, for as long as the debugger's user likes.
class RunDebugger {
public:
    virtual ~RunDebugger() = default;

    // One of these comes before the first instruction.
    virtual void attach(Board& board, LinuxProcessModel& processes, RunServices services) = 0;
    virtual void attach(Board& board, std::span<PrivilegedCore* const> cores, RunServices services) = 0;

    /// Called often, while SystemC is not running.
    virtual void poll() = 0;
    /// The run cannot go on, for this reason.
    virtual void show_failure(const std::string& message) = 0;
    virtual void show_end(int exit_status) = 0;
};

}  // namespace pmusim
