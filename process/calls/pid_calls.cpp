// This file has the calls on process ids, groups and sessions, and those that wait for a child.

#include <algorithm>
#include <array>
#include <climits>

#include <fcntl.h>
#include <sys/wait.h>

#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"
#include "process/calls/time_calls.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/tasks/lifecycle.hpp"
#include "process/tasks/process_file.hpp"

namespace pmusim::process::calls {
namespace {

constexpr int common_wait_options = WNOHANG | WSTOPPED | WCONTINUED | __WNOTHREAD | __WCLONE | __WALL;

struct WaitRequest {
    idtype_t kind = P_ALL;
    u32 id = 0;
    int options = 0;
    u64 usage_address = 0;

    bool selects(const Process& child) const {
        const bool is_clone = child.exit_signal != SIGCHLD;
        return (kind == P_ALL || id == (kind == P_PID ? child.pid : child.group)) &&
               ((options & __WALL) != 0 || is_clone == ((options & __WCLONE) != 0));
    }

    bool wants(ChildEvent event) const {
        if (event.code == CLD_STOPPED || event.code == CLD_CONTINUED) {
            return (options & (event.code == CLD_STOPPED ? WSTOPPED : WCONTINUED)) != 0;
        }
        return (options & WEXITED) != 0;
    }
};

/// Stores a wait call's results for `child`, and returns the call's value. `child` is null if no child has
/// changed state.
using Report = std::function<u64(const Process* child)>;

Result wait_for_child(Call& call, const WaitRequest& request, const Report& report) {
    const Nanoseconds now = call.cpu.clock();
    Process& process = call.process();
    const auto selected = [&](const Process* child) { return request.selects(*child); };
    require(std::ranges::any_of(process.children, selected), ECHILD);
    const auto found = std::ranges::find_if(process.children, [&](const Process* child) {
        return selected(child) && child->wait_status && request.wants(*child->wait_status);
    });
    if (found == process.children.end()) {
        if ((request.options & WNOHANG) != 0) {
            return report(nullptr);
        }
        call.wait_on(process.child_waiters);
        return call.block(OnSignal::restart_if_asked);
    }

    Process& child = **found;
    Usage usage = usage_of(child, now);
    usage += child.usage_of_children;
    if (request.usage_address != 0) {
        store_usage(call, usage, request.usage_address);
    }
    const u64 value = report(&child);
    if ((request.options & WNOWAIT) == 0) {
        child.wait_status.reset();
        if (child.is_zombie()) {
            process.usage_of_children += usage;
            call.globals.tasks.remove(child);
        }
    }
    return value;
}

int wait_status(const Call& call, ChildEvent event) {
    constexpr int continued_status = 0xffff;
    if (event.code == CLD_EXITED || event.code == CLD_CONTINUED) {
        return event.code == CLD_EXITED ? W_EXITCODE(event.status, 0) : continued_status;
    }
    const int signal = call.conventions().signals.numbers.to_guest(event.status);
    return event.code == CLD_STOPPED ? W_STOPCODE(signal) : W_EXITCODE(0, signal);
}

/// Returns the session of a group, if there is such a group.
std::optional<u32> session_of_group(const Call& call, u32 group) {
    for (const auto& [pid, process] : call.globals.tasks.processes()) {
        if (process.group == group) {
            return process.session;
        }
    }
    return group == init_task.pid || group == command_parent.pid ? std::optional(group) : std::nullopt;
}

Result getpid(Call& call) {
    return call.task.id.pid;
}

Result gettid(Call& call) {
    return call.task.id.tid;
}

Result getppid(Call& call) {
    return parent_of(call.process()).pid;
}

Result getpgid(Call& call) {
    return process_argument(call, 0).group;
}

Result getpgrp(Call& call) {
    return call.process().group;
}

Result setpgid(Call& call) {
    require((call.integer(1) != 0 ? call.integer(1) : call.integer(0)) >= 0, EINVAL);
    Process& target = process_argument(call, 0);
    require(call.integer(0) == 0 || static_cast<u32>(call[0]) == target.pid, EINVAL);
    if (&target != &call.process()) {
        require(target.parent == &call.process(), ESRCH);
        require(target.session == call.process().session, EPERM);
        require(!target.has_executed, EACCES);
    }
    const u32 group = call.integer(1) != 0 ? call.integer(1) : target.pid;
    require(target.session != target.pid, EPERM);
    require(group == target.pid || session_of_group(call, group) == target.session, EPERM);
    target.group = group;
    return 0;
}

Result getsid(Call& call) {
    return process_argument(call, 0).session;
}

Result setsid(Call& call) {
    Process& process = call.process();
    require(!session_of_group(call, process.pid), EPERM);
    process.group = process.session = process.pid;
    return process.pid;
}

Result wait4(Call& call) {
    require((call.integer(2) & ~common_wait_options) == 0, EINVAL);
    // The lowest int has no negation that could name a group.
    require(call.integer(0) != INT_MIN, ESRCH);
    const i64 target = call.integer(0);
    WaitRequest request{target > 0 ? P_PID : P_PGID,
                        target != 0 ? static_cast<u32>(std::abs(target)) : call.process().group,
                        call.integer(2) | WEXITED, call[3]};
    request.kind = target == -1 ? P_ALL : request.kind;
    return wait_for_child(call, request, [&](const Process* child) -> u64 {
        if (child == nullptr) {
            return 0;
        }
        if (call[1] != 0) {
            call.writer().integer(sizeof(i32), wait_status(call, *child->wait_status)).store(call[1]);
        }
        return child->pid;
    });
}

Result waitpid(Call& call) {
    call.arguments[3] = 0;
    return wait4(call);
}

Result waitid(Call& call) {
    const int options = call.integer(3);
    require((options & ~(common_wait_options | WEXITED | WNOWAIT)) == 0, EINVAL);
    require((options & (WEXITED | WSTOPPED | WCONTINUED)) != 0, EINVAL);
    const int kind = call.integer(0);
    require(kind == P_ALL || kind == P_PID || kind == P_PGID || kind == P_PIDFD, EINVAL);
    require(kind == P_ALL || call.integer(1) >= (kind == P_PID ? 1 : 0), EINVAL);
    const u32 id = kind == P_PGID && call.integer(1) == 0 ? call.process().group : call.integer(1);
    WaitRequest request{static_cast<idtype_t>(kind), id, options, call[4]};
    if (kind == P_PIDFD) {
        const ProcessFile& file = ProcessFile::of(call.process().files, call.integer(1));
        require(file.process() != nullptr, ECHILD);
        request.kind = P_PID;
        request.id = file.process()->pid;
        request.options |= (file.flags() & O_NONBLOCK) != 0 ? WNOHANG : 0;
    }
    return wait_for_child(call, request, [&](const Process* child) {
        require(child != nullptr || (options & WNOHANG) != 0, EAGAIN);
        if (call[2] != 0) {
            StructWriter writer = call.writer();
            write_signal_info(
                writer, child != nullptr ? child_info(*child, *child->wait_status) : SignalInfo{.code = 0});
            writer.store(call[2]);
        }
        return 0;
    });
}

constexpr auto rows = std::to_array<SystemCall>({
    {"getpgid", getpgid},
    {"getpgrp", getpgrp},
    {"getpid", getpid},
    {"getppid", getppid},
    {"getsid", getsid},
    {"gettid", gettid},
    {"setpgid", setpgid},
    {"setsid", setsid},
    {"wait4", wait4},
    {"waitid", waitid},
    {"waitpid", waitpid},
});

}  // namespace

CallRows pid_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
