#pragma once

#include <span>

#include "base/bits.hpp"

// The model uses the host's numbers for errors, signals and flags. These tables say where a port's differ.
namespace pmusim::process {

struct NumberPair {
    int guest;
    int host;
};

/// A number with no row is the same on both sides.
struct Numbers {
    std::span<const NumberPair> rows;

    int to_host(int guest) const;
    int to_guest(int host) const;
};

/// A bit that no row has, on either side, keeps its place.
struct Flags {
    std::span<const NumberPair> rows;

    int to_host(u64 guest) const;
    u32 to_guest(int host) const;
};

/// The order of the members of siginfo_t, stack_t and sigaction. MIPS took its own from IRIX.
enum class SignalLayout : u8 { generic, irix };

struct SignalConventions {
    SignalLayout layout = SignalLayout::generic;
    /// Also the bits in a sigset_t.
    int count = 64;
    Numbers numbers;
    /// si_code.
    Numbers codes;
    /// SIG_BLOCK and its like.
    Numbers mask_operations;
    Flags action_flags;
    /// MINSIGSTKSZ.
    u64 smallest_stack = 2048;
    /// The codes of breakpoint instructions that raise SIGFPE, each with its si_code.
    std::span<const NumberPair> arithmetic_breakpoints;
};

struct TerminalConventions {
    Numbers requests;
    /// c_lflag.
    Flags local_flags;
    /// The length of c_cc, and the places in it.
    int character_count = 19;
    Numbers characters;
};

/// The commands of fcntl by which a 32-bit port takes locks with 64-bit offsets.
inline constexpr int wide_getlk = 12;
inline constexpr int wide_setlk = 13;
inline constexpr int wide_setlkw = 14;

struct Conventions {
    Numbers errors;
    Flags open_flags;
    Flags map_flags;
    /// Of fcntl.
    Numbers file_commands;
    /// struct statfs and struct flock are laid out as MIPS has them.
    bool irix_file_structures = false;
    Numbers resources;
    /// RLIM_INFINITY, before it is cut to a word.
    u64 no_limit = ~u64{0};
    SignalConventions signals;
    TerminalConventions terminal;
};

/// The flags of open, as both of Arm's ports have them.
Flags arm_open_flags();

}  // namespace pmusim::process
