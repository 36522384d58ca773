#include "kernel/process/calls/signal_calls.hpp"

#include "kernel/process/calls/calls.hpp"
#include "kernel/process/signals/delivery.hpp"
#include "kernel/process/signals/signal_structs.hpp"
#include "kernel/process/timers.hpp"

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

/// The guest sees no process but its own.
Result send_to_self(Call& call, bool target_is_self, const SignalInfo& info) {
    require(info.number >= 0 && info.number <= call.conventions().signals.count, EINVAL);
    require(target_is_self, ESRCH);
    require(call.task.pending.count() < most_queued_signals || info.number < first_real_time_signal, EAGAIN);
    if (info.number != 0) {
        send_signal(call.system, call.task, info);
    }
    return 0;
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
        call.task.pending.discard(actions.ignored() & signal_bit(signal));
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
    call.writer().signal_set(call.task.pending.set() & call.task.blocked_signals).store(call[0]);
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
    const std::optional<int> signal = call.task.pending.next(wanted);
    if (!signal) {
        require(!call.has_passed(deadline), EAGAIN);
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
    // The process leads a group of its own.
    const i64 target = std::abs(i64{call.integer(0)});
    return send_to_self(call, target == 0 || target == call.task.id.pid,
                        sent_by(call.task, call.signal(1), SI_USER));
}

Result tkill(Call& call) {
    require(call.integer(0) > 0, EINVAL);
    return send_to_self(call, call[0] == call.task.id.tid, sent_by(call.task, call.signal(1), SI_TKILL));
}

Result tgkill(Call& call) {
    require(call.integer(0) > 0 && call.integer(1) > 0, EINVAL);
    return send_to_self(call, call[0] == call.task.id.pid && call[1] == call.task.id.tid,
                        sent_by(call.task, call.signal(2), SI_TKILL));
}

Result rt_sigqueueinfo(Call& call) {
    SignalInfo info = read_signal_info(call.reader(2));
    info.number = call.signal(1);
    return send_to_self(call, call[0] == call.task.id.pid, info);
}

}  // namespace calls
}  // namespace pmusim::process
