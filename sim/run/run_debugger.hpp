#pragma once

#include <functional>
#include <span>
#include <string>

namespace pmusim {

class Board;
class LinuxProcessModel;
class PrivilegedCore;

/// A run provides these functions to its debugger.
struct RunServices {
    /// The debugger calls this often while the machine is stopped. It returns the host signal that is to end
    /// the run, or 0.
    std::function<int()> serve_host;
    /// Ends the run as that signal from the host would. It might not return.
    std::function<void(int signal)> end_run;
};

/// A run drives its debugger through this interface. Any call may stop the machine for as long as the user
/// likes.
class RunDebugger {
public:
    virtual ~RunDebugger() = default;

    // The run calls one of these two before the first instruction.
    virtual void attach(Board& board, LinuxProcessModel& processes, RunServices services) = 0;
    virtual void attach(Board& board, std::span<PrivilegedCore* const> cores, RunServices services) = 0;

    /// The run calls this often, while SystemC is not running.
    virtual void poll() = 0;
    /// Reports why the run cannot go on.
    virtual void show_failure(const std::string& message) = 0;
    virtual void show_end(int exit_status) = 0;
};

}  // namespace pmusim
