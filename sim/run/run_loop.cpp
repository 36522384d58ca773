#include "sim/run/run_loop.hpp"

#include "base/error.hpp"
#include "host/host_use.hpp"

namespace pmusim {

RunLoop::RunLoop(const sc_core::sc_module_name& name, const Machine& machine, EngineKind engine, u64 seed,
                 const BootDevices& devices, const RunHooks& hooks)
    : sc_module(name),
      hooks_(hooks),
      board_("board", machine, engine, seed, devices),
      monitor_("monitor", board_, hooks.board_observers) {}

void RunLoop::run() {
    RunDebugger* const debugger = hooks_.debugger;
    if (debugger == nullptr) {
        run_to_end();
        return;
    }
    attach_debugger(*debugger, {.serve_host = [this] { return poll_host_while_stopped(); },
                                .end_run = [this](int signal) { interrupt(signal); }});
    try {
        const Outcome outcome = run_to_end();
        if (outcome.failure) {
            debugger->show_failure(*outcome.failure);
        }
        debugger->show_end(outcome.exit_status);
    } catch (const Error& failure) {
        debugger->show_failure(failure.what());
        throw;
    }
}

void RunLoop::run_steps() {
    while (!has_ended_) {
        advance();
        monitor_.check_health();
        check_machine();
        check_host_limits();
        if (!has_ended_) {
            serve_input();
        }
        if (const int signal = poll_host(); signal != 0) {
            interrupt(signal);
        } else if (!has_ended_ && !handle_hang() && hooks_.debugger != nullptr) {
            hooks_.debugger->poll();
        }
    }
}

void RunLoop::check_host_limits() {
    try {
        HostUse::of_this_process().check_all();
    } catch (const Error& excess) {
        fail(excess.what());
    }
}

}  // namespace pmusim
