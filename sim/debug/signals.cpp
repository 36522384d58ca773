#include "sim/debug/signals.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "process/common/signal_state.hpp"

namespace pmusim::debug {
namespace {

constexpr int unknown_signal = 143;

/// The index is gdb's number for the signal. A 0 marks a signal that Linux lacks.
constexpr std::array standard_signals = {
    0,       SIGHUP, SIGINT,  SIGQUIT, SIGILL,    SIGTRAP, SIGABRT,  0,       SIGFPE,  SIGKILL, SIGBUS,
    SIGSEGV, SIGSYS, SIGPIPE, SIGALRM, SIGTERM,   SIGURG,  SIGSTOP,  SIGTSTP, SIGCONT, SIGCHLD, SIGTTIN,
    SIGTTOU, SIGIO,  SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, 0,       SIGUSR1, SIGUSR2, SIGPWR};

struct RealTimeSignals {
    int first;
    int last;
    int first_for_gdb;
};

constexpr auto real_time_signals =
    std::to_array<RealTimeSignals>({{32, 32, 77}, {33, 63, 45}, {64, 127, 78}});

}  // namespace

int to_gdb_signal(int host) {
    for (const auto& [first, last, first_for_gdb] : real_time_signals) {
        if (host >= first && host <= last) {
            return first_for_gdb + (host - first);
        }
    }
    const auto* found = std::ranges::find(standard_signals, host);
    return found != standard_signals.end() ? found - standard_signals.begin() : unknown_signal;
}

std::optional<int> to_host_signal(int gdb) {
    for (int host = 1; gdb != unknown_signal && host <= process::last_signal; ++host) {
        if (to_gdb_signal(host) == gdb) {
            return host;
        }
    }
    return std::nullopt;
}

}  // namespace pmusim::debug
