#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/translation.hpp"
#include "sim/debug/target.hpp"

namespace pmusim::debug {

struct Watchpoint {
    /// The values are the types of the protocol's Z packets.
    enum class Kind : u8 { write = 2, read = 3, access = 4 };

    Kind kind = Kind::write;
    u64 address = 0;
    u64 length = 0;

    bool watches(Access access) const { return kind != (access == Access::write ? Kind::read : Kind::write); }
    auto operator<=>(const Watchpoint&) const = default;
};

/// A ResumeRequest says which threads gdb has resumed, and where the target is to stop next.
struct ResumeRequest {
    struct Resumption {
        /// This is set if the thread is to single-step, and holds the PC at which the step begins.
        std::optional<u64> steps_from;
        /// The thread is to get this signal, in gdb's numbering, unless it is 0.
        int signal = 0;
    };

    std::set<u64> breakpoints;
    std::set<Watchpoint> watchpoints;
    std::map<ThreadId, Resumption> resumed;
    bool resumes_all = true;
    /// If this is set, the target stops at the next instruction of any thread.
    bool stops_at_once = false;

    /// Returns whether gdb has resumed the thread. The other threads run too, since holding them would change
    /// the run, but their stops are not reported.
    bool resumes(ThreadId thread) const { return resumes_all || resumed.contains(thread); }
    Resumption resumption_of(ThreadId thread) const {
        return resumed.contains(thread) ? resumed.at(thread) : Resumption();
    }
};

/// Says why the target has stopped.
struct Stop {
    ThreadId thread = 0;
    /// The signal is in gdb's numbering.
    int signal = 0;
    /// This is the watchpoint that is about to be hit. Its address is that of the first watched byte which
    /// the access touches.
    std::optional<Watchpoint> watched;
    /// This is true if the process has just executed another program.
    bool did_exec = false;
};

}  // namespace pmusim::debug
