#pragma once

#include <array>
#include <csignal>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bits.hpp"

namespace pmusim::process {

inline constexpr int first_real_time_signal = 32;
/// In the port that has most.
inline constexpr int last_signal = 128;

/// Bit n - 1 is signal n.
using SignalSet = u128;

constexpr SignalSet signal_bit(int number) {
    return SignalSet{1} << (number - 1);
}

inline constexpr SignalSet unblockable_signals = signal_bit(SIGKILL) | signal_bit(SIGSTOP);
inline constexpr SignalSet stopping_signals =
    signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

/// "SIGSEGV", or "signal 40" for one that has no name.
std::string signal_name(int number);

/// One instance of a signal.
struct SignalInfo {
    struct File {
        /// As poll reports it.
        int band = 0;
        int descriptor = 0;
    };

    int number = 0;
    /// si_code, which says which of the other members count.
    int code = SI_KERNEL;
    u64 fault_address = 0;
    /// The process and user that sent it, or a timer and its overruns.
    u32 sender = 0;
    u32 sender_detail = 0;
    u64 value = 0;
    /// For a fault, what the program did, in words for the user.
    std::string cause;
    bool fault_was_write = false;
    /// For news of a child: its exit code, or the host's number of a signal.
    std::optional<int> child_status;
    /// For news of a file with O_ASYNC.
    std::optional<File> file;
    /// It was sent to the process, so any thread may take it, and this one is asked first.
    bool for_process = false;
    u32 preferred_thread = 0;
};

struct SignalAction {
    static constexpr u64 default_handler = 0;
    static constexpr u64 ignore_handler = 1;
    /// SA_RESTORER, which the C library keeps to itself.
    static constexpr u32 has_restorer = 0x04000000;

    u64 handler = default_handler;
    u32 flags = 0;
    u64 restorer = 0;
    SignalSet mask = 0;
};

enum class Disposition : u8 { ignore, handle, terminate, stop };

/// What a process does with each signal.
class SignalActions {
public:
    SignalAction& operator[](int number) { return actions_[number - 1]; }
    Disposition disposition(int number) const;
    SignalSet ignored() const;
    /// What is ignored stays so.
    void forget_handlers();

private:
    std::array<SignalAction, last_signal> actions_{};
};

class PendingSignals {
public:
    /// A standard signal that is pending already is lost; real-time signals queue.
    void add(const SignalInfo& info);
    /// Which of `wanted` goes first: SIGKILL, a fault, or else the lowest number.
    std::optional<int> next(SignalSet wanted) const;
    SignalInfo take(int number);
    void discard(SignalSet unwanted);
    /// Moves those of `wanted` that were sent to the process. Returns whether there were any.
    bool pass_to(PendingSignals& other, SignalSet wanted);

    SignalSet set() const { return for_thread_.set | for_process_.set; }
    u64 count() const { return for_thread_.count + for_process_.count; }

private:
    struct Queues {
        /// The key is the signal's number. None is empty.
        std::map<int, std::list<SignalInfo>> lists;
        SignalSet set = 0;
        u64 count = 0;

        std::list<SignalInfo> remove(int number);
        void append(std::list<SignalInfo> instances);
    };

    Queues for_thread_;
    Queues for_process_;
};

/// What sigaltstack sets.
struct AlternateStack {
    u64 start = 0;
    u64 size = 0;

    bool holds(u64 stack_pointer) const { return stack_pointer > start && stack_pointer - start <= size; }
    /// ss_flags.
    int flags_at(u64 stack_pointer) const;
};

}  // namespace pmusim::process
