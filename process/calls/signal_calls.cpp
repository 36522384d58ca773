// This file has the calls that send, block, handle and wait for signals.

#include "process/calls/signal_calls.hpp"

#include <array>

#include "process/calls/call_rows.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/tasks/signal_delivery.hpp"
#include "process/tasks/timers.hpp"

namespace pmusim::process::calls {
namespace {

constexpr u64 max_queued_signals = 4096;

void check_signal(const Call& call, int signal) {
    require(signal >= 0 && signal <= call.conventions().signals.count, EINVAL);
}

/// Sends a signal to a task or a process. Signal 0 only tests that the target exists.
template <typename Target>
Result send_to(Call& call, Target* target, const SignalInfo& info) {
    check_signal(call, info.number);
    require(target != nullptr, ESRCH);
    require(target->pending.count() < max_queued_signals || info.number < first_real_time_signal, EAGAIN);
    if (info.number != 0) {
        send_signal(call.globals, *target, info);
    }
    return 0;
}

/// Returns the process that has this id or has a thread with it, or null.
Process* find_process(const Call& call, u32 id) {
    Task* thread = call.globals.tasks.find(id);
    return thread != nullptr ? &thread->process : call.globals.tasks.find_process(id);
}

/// Returns the thread that the first two arguments name by process id and thread id, or null.
Task* find_thread(const Call& call) {
    require(call.integer(0) > 0 && call.integer(1) > 0, EINVAL);
    Task* thread = call.globals.tasks.find(call.integer(1));
    return thread != nullptr && thread->id.pid == static_cast<u32>(call[0]) ? thread : nullptr;
}

/// Reads a signal's number from argument `index`, and a siginfo_t through the next.
SignalInfo queued_info(Call& call, unsigned index) {
    SignalInfo info = read_signal_info(call.reader(index + 1));
    info.number = call.signal(index);
    // A process may use the si_code of the kernel, of kill or of tkill only in a signal to itself.
    require((info.code < 0 && info.code != SI_TKILL) || static_cast<u32>(call[0]) == call.task.id.pid, EPERM);
    return info;
}

Result rt_sigaction(Call& call) {
    const int signal = call.signal(0);
    call.check_set_size(call[3]);
    require(signal >= 1 && signal <= call.conventions().signals.count, EINVAL);
    SignalActions& actions = call.process().actions;
    const SignalAction old = actions[signal];
    if (call[1] != 0) {
        require((signal_bit(signal) & unblockable_signals) == 0, EINVAL);
        actions[signal] = read_signal_action(call.reader(1));
        discard_signals(call.process(), actions.ignored() & signal_bit(signal));
        restart_delivered_timers(call);
    }
    if (call[2] != 0) {
        StructWriter writer = call.writer();
        write_signal_action(writer, old);
        writer.store(call[2]);
    }
    return 0;
}

Result rt_sigprocmask(Call& call) {
    call.check_set_size(call[3]);
    const SignalSet old = call.task.blocked_signals;
    if (call[1] != 0) {
        const SignalSet set = call.reader(1).signal_set() & ~unblockable_signals;
        switch (call.conventions().signals.mask_operations.to_host(call.integer(0))) {
        case SIG_BLOCK:
            call.task.blocked_signals |= set;
            break;
        case SIG_UNBLOCK:
            call.task.blocked_signals &= ~set;
            break;
        case SIG_SETMASK:
            call.task.blocked_signals = set;
            break;
        default:
            throw SystemCallError(EINVAL);
        }
        restart_delivered_timers(call);
    }
    if (call[2] != 0) {
        call.writer().signal_set(old).store(call[2]);
    }
    return 0;
}

Result rt_sigpending(Call& call) {
    call.check_set_size(call[1]);
    call.writer().signal_set(pending_signals(call.task) & call.task.blocked_signals).store(call[0]);
    return 0;
}

Result rt_sigsuspend(Call& call) {
    call.check_set_size(call[1]);
    call.mask_while_waiting(call.reader(0).signal_set());
    return call.block(OnSignal::fail);
}

Result rt_sigtimedwait(Call& call) {
    call.check_set_size(call[3]);
    const SignalSet wanted = call.reader(0).signal_set() & ~unblockable_signals;
    const Nanoseconds deadline = call.deadline_from(2, TimeUnit::nanosecond);
    const bool expired = call.has_passed(deadline);
    const std::optional<int> signal = next_among(call.task, wanted);
    if (!signal) {
        require(!expired, EAGAIN);
        return call.block(OnSignal::fail, deadline, wanted);
    }
    const SignalInfo info = take_signal(call, *signal);
    if (call[1] != 0) {
        StructWriter writer = call.writer();
        write_signal_info(writer, info);
        writer.store(call[1]);
    }
    return call.conventions().signals.numbers.to_guest(*signal);
}

Result pause(Call& call) {
    return call.block(OnSignal::fail);
}

Result sigaltstack(Call& call) {
    StructWriter old = call.writer();
    write_alternate_stack(old, call.task.alternate_stack, call.abi().stack_pointer(call.registers()));
    const int error = call[0] != 0 ? change_alternate_stack(call, call.reader(0)) : 0;
    require(error == 0, error);
    if (call[1] != 0) {
        old.store(call[1]);
    }
    return 0;
}

Result kill(Call& call) {
    const i64 target = call.integer(0);
    const SignalInfo info = sent_by(call.task, call.signal(1), SI_USER);
    if (target > 0) {
        return send_to(call, find_process(call, target), info);
    }
    check_signal(call, info.number);
    const i64 group = target == 0 ? call.process().group : -target;
    bool found = false;
    for (auto& [pid, process] : call.globals.tasks.processes()) {
        if (target == -1 ? pid != call.task.id.pid : process.group == group) {
            found = true;
            send_to(call, &process, info);
        }
    }
    require(found, ESRCH);
    return 0;
}

Result tkill(Call& call) {
    require(call.integer(0) > 0, EINVAL);
    return send_to(call, call.globals.tasks.find(call.integer(0)),
                   sent_by(call.task, call.signal(1), SI_TKILL));
}

Result tgkill(Call& call) {
    return send_to(call, find_thread(call), sent_by(call.task, call.signal(2), SI_TKILL));
}

Result rt_sigqueueinfo(Call& call) {
    return send_to(call, find_process(call, call.integer(0)), queued_info(call, 1));
}

Result rt_tgsigqueueinfo(Call& call) {
    return send_to(call, find_thread(call), queued_info(call, 2));
}

constexpr auto rows = std::to_array<SystemCall>({
    {"kill", kill},
    {"pause", pause},
    {"rt_sigaction", rt_sigaction},
    {"rt_sigpending", rt_sigpending},
    {"rt_sigprocmask", rt_sigprocmask},
    {"rt_sigqueueinfo", rt_sigqueueinfo},
    {"rt_sigsuspend", rt_sigsuspend},
    {"rt_sigtimedwait", rt_sigtimedwait},
    {"rt_sigtimedwait_time64", rt_sigtimedwait, TimeWidth::wide},
    {"rt_tgsigqueueinfo", rt_tgsigqueueinfo},
    {"sigaltstack", sigaltstack},
    {"tgkill", tgkill},
    {"tkill", tkill},
});

}  // namespace

int change_alternate_stack(Call& call, StructReader reader) {
    constexpr u64 ss_autodisarm = bit(31);
    const auto [stack, flags] = read_alternate_stack(reader);
    if ((flags & ss_autodisarm) != 0) {
        call.report_missing("SS_AUTODISARM");
    }
    if (call.task.alternate_stack.holds(call.abi().stack_pointer(call.registers()))) {
        return EPERM;
    }
    if (flags != 0 && flags != SS_ONSTACK && flags != SS_DISABLE) {
        return EINVAL;
    }
    if (flags != SS_DISABLE && stack.size < call.conventions().signals.min_stack_size) {
        return ENOMEM;
    }
    call.task.alternate_stack = flags == SS_DISABLE ? AlternateStack{} : stack;
    return 0;
}

CallRows signal_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
