#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/translation.hpp"
#include "sim/debug/target.hpp"

namespace pmusim::debug {

struct Watchpoint {
    /// As the protocol numbers them.
    enum class Kind : u8 { write = 2, read = 3, access = 4 };

    Kind kind = Kind::write;
    u64 address = 0;
    u64 length = 0;

    bool watches(Access access) const { return kind != (access == Access::write ? Kind::read : Kind::write); }
    auto operator<=>(const Watchpoint&) const = default;
};

/// What gdb has asked of the target for the time in which it runs.
struct Orders {
    struct Resumption {
        /// The thread is to take one step from there.
        std::optional<u64> steps_from;
        /// By gdb's number, or 0.
        int signal = 0;
    };

    std::set<u64> breakpoints;
    std::set<Watchpoint> watchpoints;
    std::map<ThreadId, Resumption> resumed;
    bool resumes_all = true;
    /// At the next instruction of any thread.
    bool stops_at_once = false;

    /// The others run too, as holding them would change the run. But gdb must not hear of them.
    bool resumes(ThreadId thread) const { return resumes_all || resumed.contains(thread); }
    Resumption resumption_of(ThreadId thread) const {
        return resumed.contains(thread) ? resumed.at(thread) : Resumption();
    }
};

/// Why the target stands still.
struct Stop {
    ThreadId thread = 0;
    /// By gdb's number.
    int signal = 0;
    /// The watchpoint that is about to be hit, from the first byte that is.
    std::optional<Watchpoint> watched;
    /// The process has begun another program.
    bool has_executed = false;
};

}  // namespace pmusim::debug
