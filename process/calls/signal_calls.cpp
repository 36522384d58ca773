#include "process/calls/signal_calls.hpp"

#include "process/calls/calls.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/tasks/signal_delivery.hpp"
#include "process/tasks/timers.hpp"

namespace pmusim::process {

int change_alternate_stack(Call& call, StructReader reader) {
    constexpr u64 disarms_itself = bit(31);
    const auto [stack, flags] = read_alternate_stack(reader);
    if ((flags & disarms_itself) != 0) {
        call.report_missing("SS_AUTODISARM");
    }
    if (call.task.alternate_stack.holds(call.abi().stack_pointer(call.registers()))) {
        return EPERM;
    }
    if (flags != 0 && flags != SS_ONSTACK && flags != SS_DISABLE) {
        return EINVAL;
    }
    if (flags != SS_DISABLE && stack.size < call.conventions().signals.smallest_stack) {
        return ENOMEM;
    }
    call.task.alternate_stack = flags == SS_DISABLE ? AlternateStack{} : stack;
    return 0;
}

namespace calls {
namespace {

constexpr u64 most_queued_signals = 4096;

void check_signal(const Call& call, int signal) {
    require(signal >= 0 && signal <= call.conventions().signals.count, EINVAL);
}

/// The target is a task or a process. Signal 0 only asks whether there is one.
template <typename Target>
Result send_to(Call& call, Target* target, const SignalInfo& info) {
    check_signal(call, info.number);
    require(target != nullptr, ESRCH);
    require(target->pending.count() < most_queued_signals || info.number < first_real_time_signal, EAGAIN);
    if (info.number != 0) {
        send_signal(call.globals, *target, info);
    }
    return 0;
}

/// Null if there is none. The id of any of its threads will do.
Process* find_process(const Call& call, u32 id) {
    Task* thread = call.globals.tasks.find(id);
    return thread != nullptr ? &thread->process : call.globals.tasks.find_process(id);
}

/// From the ids of a process and a thread in the first two arguments.
Task* find_thread(const Call& call) {
    require(call.integer(0) > 0 && call.integer(1) > 0, EINVAL);
    Task* thread = call.globals.tasks.find(call.integer(1));
    return thread != nullptr && thread->id.pid == static_cast<u32>(call[0]) ? thread : nullptr;
}

/// From a signal's number and the siginfo_t that follows it.
SignalInfo queued_info(Call& call, unsigned index) {
    SignalInfo info = read_signal_info(call.reader(index + 1));
    info.number = call.signal(index);
    // Only to itself may a process pose as the kernel or as kill.
    require((info.code < 0 && info.code != SI_TKILL) || static_cast<u32>(call[0]) == call.task.id.pid, EPERM);
    return info;
}

}  // namespace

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

}  // namespace calls
}  // namespace pmusim::process
