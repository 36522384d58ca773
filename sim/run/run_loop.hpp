#pragma once

#include <optional>
#include <string>

#include "sim/board/board.hpp"
#include "sim/board/board_monitor.hpp"
#include "sim/run/run_debugger.hpp"
#include "sim/run/run_hooks.hpp"

namespace pmusim {

/// Every run ends by this time, since SystemC's 64 bits of picoseconds overflow after 213 days.
inline constexpr Picoseconds longest_run = 100 * 24 * 3600 * picoseconds_per_second;

/// Runs a board in steps of simulated time. Between steps it checks the limits on the host, and serves the
/// host's signals and the debugger. A subclass puts the kernel model or a booted image on the board.
class RunLoop : public sc_core::sc_module {
public:
    /// Runs the machine to its end, under the hooks' debugger if there is one.
    void run();

protected:
    /// This is what a debugger is told of the end of a run.
    struct Outcome {
        int exit_status = 0;
        std::optional<std::string> failure;
    };

    RunLoop(const sc_core::sc_module_name& name, const Machine& machine, EngineKind engine, u64 seed,
            const BootDevices& devices, const RunHooks& hooks);

    /// Takes steps until `has_ended_` is set. It may be called again once that has been cleared.
    void run_steps();

    virtual void attach_debugger(RunDebugger& debugger, RunServices services) = 0;
    /// Calls run_steps(), and collects the result.
    virtual Outcome run_to_end() = 0;

    // A step calls these in this order.
    /// Lets SystemC run for a while.
    virtual void advance() = 0;
    /// Ends the run if the machine cannot go on.
    virtual void check_machine() {}
    /// Ends the run as a failure, because it has gone past a limit on its use of the host.
    virtual void fail(const std::string& reason) = 0;
    /// Passes the host's input to the machine.
    virtual void serve_input() {}
    /// Returns the host signal that is to end the run, or 0.
    virtual int poll_host() = 0;
    /// Ends the run for that signal. The debugger may also call it, on a core's thread.
    virtual void interrupt(int signal) = 0;
    /// Returns whether no core can ever wake, and acts on that. The debugger is then not polled.
    virtual bool handle_hang() { return false; }

    /// Does what poll_host() does, while the debugger has stopped the machine.
    virtual int poll_host_while_stopped() { return poll_host(); }

    const RunHooks& hooks_;
    Board board_;
    BoardMonitor monitor_;
    bool has_ended_ = false;

private:
    void check_host_limits();
};

}  // namespace pmusim
