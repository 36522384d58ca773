#pragma once

#include <array>
#include <csignal>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bits.hpp"
#include "process/common/shareable.hpp"

namespace pmusim::process {

inline constexpr int first_real_time_signal = 32;
/// MIPS has this many signals, which is the most of any port.
inline constexpr int last_signal = 128;

/// Bit n - 1 is signal n.
using SignalSet = u128;

constexpr SignalSet signal_bit(int number) {
    return SignalSet{1} << (number - 1);
}

inline constexpr SignalSet unblockable_signals = signal_bit(SIGKILL) | signal_bit(SIGSTOP);
inline constexpr SignalSet stopping_signals =
    signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

/// Returns a name such as "SIGSEGV", or "signal 40" for a signal that has none.
std::string signal_name(int number);

/// Describes one instance of a signal, as siginfo_t does.
struct SignalInfo {
    struct File {
        /// This is si_band, which holds poll events.
        int band = 0;
        int descriptor = 0;
    };

    int number = 0;
    /// This is si_code, which determines which of the other members are valid.
    int code = SI_KERNEL;
    u64 fault_address = 0;
    /// These hold the sender's pid and uid, or a timer's id and its overrun count.
    u32 sender = 0;
    u32 sender_detail = 0;
    u64 value = 0;
    /// For a fault, this tells the user what the program did. It is empty for other signals.
    std::string cause;
    bool fault_was_write = false;
    /// When a child changes state, this holds its exit code or the host's number of the signal.
    std::optional<int> child_status;
    /// This is set for a signal from a file with O_ASYNC.
    std::optional<File> file;
    /// Any thread may take a signal that was sent to the process. It is offered to `preferred_thread` first.
    bool for_process = false;
    u32 preferred_thread = 0;
};

struct SignalAction {
    static constexpr u64 default_handler = 0;
    static constexpr u64 ignore_handler = 1;
    /// This is SA_RESTORER, which the C library's headers do not export.
    static constexpr u32 has_restorer = 0x04000000;

    u64 handler = default_handler;
    u32 flags = 0;
    u64 restorer = 0;
    SignalSet mask = 0;
};

enum class Disposition : u8 { ignore, handle, terminate, stop };

/// Holds a process's action for each signal.
class SignalActions {
public:
    /// Makes both objects use the other's actions, for CLONE_SIGHAND, until reset_handlers().
    void share(const SignalActions& other) { actions_.share(other.actions_); }
    SignalAction& operator[](int number) { return (*actions_)[number - 1]; }
    /// Returns the signals that have this handler, which is the default or the one that ignores them.
    SignalSet with_handler(u64 handler) const;
    Disposition disposition(int number) const;
    SignalSet ignored() const;
    /// Resets every action to the default, as exec does, except that ignored signals stay ignored.
    void reset_handlers();

private:
    Shareable<std::array<SignalAction, last_signal>> actions_;
};

class PendingSignals {
public:
    /// A standard signal that is pending already is lost; real-time signals queue.
    void add(const SignalInfo& info);
    /// Returns which of `wanted` is delivered first: SIGKILL, then a fault, then the lowest number.
    std::optional<int> next(SignalSet wanted) const;
    SignalInfo take(int number);
    void discard(SignalSet unwanted);
    /// Moves to `other` the signals in `wanted` that were sent to the process. Returns whether there were
    /// any.
    bool pass_to(PendingSignals& other, SignalSet wanted);

    SignalSet set() const { return for_thread_.set | for_process_.set; }
    u64 count() const { return for_thread_.count + for_process_.count; }

private:
    struct Queues {
        /// Maps a signal's number to its instances, oldest first. No list is empty.
        std::map<int, std::list<SignalInfo>> lists;
        SignalSet set = 0;
        u64 count = 0;

        std::list<SignalInfo> remove(int number);
        void append(std::list<SignalInfo> instances);
    };

    Queues for_thread_;
    Queues for_process_;
};

/// Describes the stack that sigaltstack sets.
struct AlternateStack {
    u64 start = 0;
    u64 size = 0;
    /// With SS_AUTODISARM, the stack is disabled from the delivery of a signal until its handler returns.
    bool disarms = false;

    static constexpr u32 ss_autodisarm = bit(31);

    bool holds(u64 stack_pointer) const {
        return !disarms && stack_pointer > start && stack_pointer - start <= size;
    }
    /// Returns SS_DISABLE, SS_ONSTACK or 0 for a task with this stack pointer.
    int flags_at(u64 stack_pointer) const;
};

}  // namespace pmusim::process
