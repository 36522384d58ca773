#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/debug/register_set.hpp"

namespace pmusim::debug {

/// Never 0.
using ThreadId = u64;

/// What is debugged: a process with its threads, or a board with its cores. Reading changes nothing.
class Target {
public:
    struct Program {
        std::string path;
        std::string auxiliary_vector;
    };

    virtual ~Target() = default;

    /// None for a board.
    virtual std::optional<Program> program() = 0;

    virtual std::vector<ThreadId> threads() = 0;
    virtual std::optional<ThreadId> thread_on(unsigned core) = 0;

    // Each of the rest is given one of threads().
    virtual std::string describe(ThreadId thread) = 0;
    /// Every thread's has the same description.
    virtual const RegisterSet& register_set(ThreadId thread) const = 0;
    virtual Registers& registers(ThreadId thread) = 0;
    /// None if the page is not in memory.
    virtual std::optional<u64> physical_address(ThreadId thread, u64 address) = 0;
    /// The range lies within one page. Returns how many bytes from its start could be read.
    virtual u64 read_memory(ThreadId thread, u64 address, std::span<u8> bytes) = 0;
    /// Likewise within one page. Returns whether all could be written.
    virtual bool write_memory(ThreadId thread, u64 address, std::span<const u8> bytes) = 0;
    /// By gdb's number. Returns whether there is such a signal.
    virtual bool send_signal(ThreadId thread, int signal) = 0;
};

}  // namespace pmusim::debug
