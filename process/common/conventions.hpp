#pragma once

#include <span>

#include "base/bits.hpp"

// The model uses the host's numbers for errors, signals and flags. These tables say where a port's differ.
namespace pmusim::process {

struct NumberPair {
    int guest;
    int host;
};

/// Translates numbers between guest and host. A number with no row is the same on both sides.
struct Numbers {
    std::span<const NumberPair> rows;

    int to_host(int guest) const;
    int to_guest(int host) const;
};

/// Translates flags between guest and host. A bit that appears in no row keeps its position.
struct Flags {
    std::span<const NumberPair> rows;

    int to_host(u64 guest) const;
    u32 to_guest(int host) const;
};

/// Selects the order of the members of siginfo_t, stack_t and sigaction. MIPS took its order from IRIX.
enum class SignalLayout : u8 { generic, irix };

struct SignalConventions {
    SignalLayout layout = SignalLayout::generic;
    /// This is the number of signals, and also the number of bits in a sigset_t.
    int count = 64;
    Numbers numbers;
    /// These are the values of si_code.
    Numbers codes;
    /// These are SIG_BLOCK, SIG_UNBLOCK and SIG_SETMASK.
    Numbers mask_operations;
    Flags action_flags;
    /// This is the port's MINSIGSTKSZ.
    u64 min_stack_size = 2048;
    /// Each row pairs the code of a breakpoint instruction that raises SIGFPE with its si_code.
    std::span<const NumberPair> arithmetic_breakpoints;
};

struct TerminalConventions {
    /// These are all the requests of ioctl, also those for sockets.
    Numbers requests;
    /// These are the bits of c_lflag.
    Flags local_flags;
    /// These give the length of c_cc and the index of each control character in it.
    int character_count = 19;
    Numbers characters;
};

struct SocketConventions {
    /// This is SOL_SOCKET.
    int level = 1;
    Numbers types;
    /// These are the options of that level.
    Numbers options;
};

/// A 32-bit port takes locks with 64-bit offsets through these fcntl commands (F_GETLK64 and so on).
inline constexpr int wide_getlk = 12;
inline constexpr int wide_setlk = 13;
inline constexpr int wide_setlkw = 14;

struct Conventions {
    Numbers errors;
    Flags open_flags;
    Flags map_flags;
    /// These are the commands of fcntl.
    Numbers file_commands;
    /// If this is set, struct statfs, struct flock and those of System V IPC have the MIPS layout.
    bool irix_file_structures = false;
    Numbers resources;
    /// This is RLIM_INFINITY, before it is truncated to the port's word size.
    u64 no_limit = ~u64{0};
    SignalConventions signals;
    TerminalConventions terminal;
    SocketConventions sockets;
    /// These are the events of poll. Those of epoll are the same on every port.
    Flags poll_events;
    /// This is SHMLBA, to which the address of a System V segment is aligned.
    u64 segment_alignment = 4096;
};

/// Returns the flags of open() that both Arm ports share.
Flags arm_open_flags();

}  // namespace pmusim::process
