// This file has the options of prctl that all ports share.

#include "process/calls/prctl_calls.hpp"

#include <array>

#include <sys/prctl.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/perf_calls.hpp"

namespace pmusim::process::calls {
namespace {

Result set_name(Call& call) {
    std::string name;
    StructReader reader = call.reader(1);
    while (name.size() < max_task_name_length) {
        const auto letter = static_cast<char>(reader.integer(sizeof(char)));
        if (letter == '\0') {
            break;
        }
        name += letter;
    }
    call.task.name = name;
    call.globals.observer.renamed(call.cpu, call.task.id, name);
    return 0;
}

Result store_answer(Call& call, int value) {
    call.writer().integer(sizeof(i32), value).store(call[1]);
    return 0;
}

}  // namespace

Result prctl(Call& call) {
    switch (call.integer(0)) {
    case PR_SET_NAME:
        return set_name(call);
    case PR_GET_NAME:
        call.writer().text(call.task.name).pad_to(max_task_name_length + 1).store(call[1]);
        return 0;
    // The model writes no core files and no exec gains privileges, so these flags are only kept.
    case PR_SET_DUMPABLE:
        require(call[1] <= 1, EINVAL);
        call.process().is_dumpable = call[1] != 0;
        return 0;
    case PR_GET_DUMPABLE:
        return call.process().is_dumpable ? 1 : 0;
    case PR_SET_NO_NEW_PRIVS:
        require(call[1] == 1 && (call[2] | call[3] | call[4]) == 0, EINVAL);
        call.task.no_new_privileges = true;
        return 0;
    case PR_GET_NO_NEW_PRIVS:
        require((call[1] | call[2] | call[3] | call[4]) == 0, EINVAL);
        return call.task.no_new_privileges ? 1 : 0;
    // No task is traced, and seccomp is always off.
    case PR_SET_PTRACER:
    case PR_GET_SECCOMP:
    case PR_GET_TIMING:
        return 0;
    case PR_SET_TIMERSLACK:
        call.task.timer_slack = call[1] == 0 ? call.task.default_timer_slack : call[1];
        return 0;
    case PR_GET_TIMERSLACK:
        return call.timer_slack();
    case PR_SET_PDEATHSIG:
        require(call[1] <= static_cast<u64>(call.conventions().signals.count), EINVAL);
        call.task.parent_death_signal = call.signal(1);
        return 0;
    case PR_GET_PDEATHSIG:
        return store_answer(call, call.conventions().signals.numbers.to_guest(call.task.parent_death_signal));
    case PR_SET_CHILD_SUBREAPER:
        call.process().is_subreaper = call[1] != 0;
        return 0;
    case PR_GET_CHILD_SUBREAPER:
        return store_answer(call, call.process().is_subreaper ? 1 : 0);
    case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE:
        set_own_events_enabled(call, call.integer(0) == PR_TASK_PERF_EVENTS_ENABLE);
        return 0;
    default:
        // Linux gives this error for an option that is configured out or belongs to another architecture.
        throw SystemCallError(EINVAL);
    }
}

CallRows prctl_calls() {
    static constexpr auto rows = std::to_array<SystemCall>({
        {"prctl", prctl},
    });

    return {rows};
}

}  // namespace pmusim::process::calls
