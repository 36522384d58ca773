#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/debug/register_set.hpp"

namespace pmusim::debug {

/// A thread's ID is never 0.
using ThreadId = u64;

/// A Target is what gdb debugs: a process with its threads, or a board with its cores. Reading from it
/// changes nothing.
class Target {
public:
    struct Program {
        std::string path;
        std::string auxiliary_vector;
    };

    virtual ~Target() = default;

    /// Returns nothing if the target is a board.
    virtual std::optional<Program> program() = 0;

    virtual std::vector<ThreadId> threads() = 0;
    virtual std::optional<ThreadId> thread_on(unsigned core) = 0;

    // In the functions below, `thread` must be one of threads().
    virtual std::string describe(ThreadId thread) = 0;
    /// The register sets of all threads have the same target description.
    virtual const RegisterSet& register_set(ThreadId thread) const = 0;
    virtual Registers& registers(ThreadId thread) = 0;
    /// Returns nothing if the page is not in memory.
    virtual std::optional<u64> physical_address(ThreadId thread, u64 address) = 0;
    /// Returns how many bytes could be read from the start of the range, which must lie within one page.
    virtual u64 read_memory(ThreadId thread, u64 address, std::span<u8> bytes) = 0;
    /// Returns whether all the bytes could be written. The range must lie within one page.
    virtual bool write_memory(ThreadId thread, u64 address, std::span<const u8> bytes) = 0;
    /// Sends a signal, given in gdb's numbering. Returns false if the target has no such signal, or ignores
    /// it.
    virtual bool send_signal(ThreadId thread, int signal) = 0;
};

}  // namespace pmusim::debug
