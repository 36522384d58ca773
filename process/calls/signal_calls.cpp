// This file has the calls that send, block, handle and wait for signals.

#include "process/calls/signal_calls.hpp"

#include <array>

#include "process/calls/call_rows.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/tasks/limit_checks.hpp"
#include "process/tasks/signal_delivery.hpp"
#include "process/tasks/timers.hpp"

namespace pmusim::process::calls {
namespace {

void check_signal(const Call& call, int signal) {
    require(signal >= 0 && signal <= call.conventions().signals.count, EINVAL);
}

Process& process_of(Task& task) {
    return task.process;
}

Process& process_of(Process& process) {
    return process;
}

/// Sends a signal to a task or a process. Signal 0 only tests that the target exists.
template <typename Target>
Result send_to(Call& call, Target* target, SignalInfo info) {
    require(target != nullptr, ESRCH);
    check_signal(call, info.number);
    const Process& process = process_of(*target);
    require(process.pid != init_task.pid || is_privileged(), EPERM);
    if (info.number == 0) {
        return 0;
    }
    // Beyond RLIMIT_SIGPENDING, a signal that cannot fail arrives without its details and does not queue.
    const bool is_real_time = info.number >= first_real_time_signal;
    if ((is_real_time || info.code < 0) && !may_queue_signal(call.globals, process)) {
        require(!is_real_time || info.code == SI_USER, EAGAIN);
        if ((target->pending.set() & signal_bit(info.number)) != 0) {
            return 0;
        }
        info = {.number = info.number, .code = SI_USER};
    }
    send_signal(call.globals, *target, info);
    return 0;
}

/// Returns the thread that the first two arguments name by process id and thread id, or null.
Task* find_thread(const Call& call) {
    require(call.integer(0) > 0 && call.integer(1) > 0, EINVAL);
    Task* thread = find_any_task(call.globals, call.integer(1));
    return thread != nullptr && thread->id.pid == static_cast<u32>(call[0]) ? thread : nullptr;
}

/// Reads a signal's number from argument `index`, and a siginfo_t through the next.
SignalInfo queued_info(Call& call, unsigned index) {
    SignalInfo info = read_signal_info(call.reader(index + 1));
    info.number = call.signal(index);
    // A task may use the si_code of the kernel, of kill or of tkill only in a signal to itself.
    require((info.code < 0 && info.code != SI_TKILL) || static_cast<u32>(call[index - 1]) == call.task.id.tid,
            EPERM);
    return info;
}

/// Returns the action of the signal in argument 0, and replaces it if `action` is given.
SignalAction exchange_action(Call& call, const std::optional<SignalAction>& action) {
    const int signal = call.signal(0);
    require(signal >= 1 && signal <= call.conventions().signals.count, EINVAL);
    SignalActions& actions = call.process().actions;
    const SignalAction old = actions[signal];
    if (action) {
        require((signal_bit(signal) & unblockable_signals) == 0, EINVAL);
        actions[signal] = *action;
        discard_signals(call.process(), actions.ignored() & signal_bit(signal));
        restart_delivered_timers(call);
    }
    return old;
}

Result rt_sigaction(Call& call) {
    call.check_set_size(call[3]);
    const SignalAction old = exchange_action(
        call, call[1] != 0 ? std::optional(read_signal_action(call.reader(1))) : std::nullopt);
    if (call[2] != 0) {
        StructWriter writer = call.writer();
        write_signal_action(writer, old);
        writer.store(call[2]);
    }
    return 0;
}

/// Does the operation in argument 0. SIG_SETMASK replaces only the signals in `scope`.
void change_mask(Call& call, SignalSet set, SignalSet scope) {
    set &= ~unblockable_signals;
    SignalSet& blocked = call.task.blocked_signals;
    switch (call.conventions().signals.mask_operations.to_host(call.integer(0))) {
    case SIG_BLOCK:
        blocked |= set;
        break;
    case SIG_UNBLOCK:
        blocked &= ~set;
        break;
    case SIG_SETMASK:
        blocked = (blocked & ~scope) | set;
        break;
    default:
        throw SystemCallError(EINVAL);
    }
    restart_delivered_timers(call);
}

Result rt_sigprocmask(Call& call) {
    call.check_set_size(call[3]);
    const SignalSet old = call.task.blocked_signals;
    if (call[1] != 0) {
        change_mask(call, call.reader(1).signal_set(), ~SignalSet{0});
    }
    if (call[2] != 0) {
        call.writer().signal_set(old).store(call[2]);
    }
    return 0;
}

/// Stores only the first `size` bytes of a sigset_t.
void store_part_of_set(Call& call, SignalSet set, u64 address, u64 size) {
    call.memory.write(address, std::span(call.writer().signal_set(set).bytes()).first(size));
}

Result rt_sigpending(Call& call) {
    require(call[1] <= static_cast<u64>(call.conventions().signals.count / 8), EINVAL);
    store_part_of_set(call, pending_signals(call.task) & call.task.blocked_signals, call[0], call[1]);
    return 0;
}

// The 32-bit ports keep the calls from before real-time signals, whose sets are mostly a single word.

constexpr int old_signal_count = 32;

SignalSet from_old_set(const Call& call, u64 word) {
    SignalSet set = 0;
    for (int number = 1; number <= old_signal_count; ++number) {
        set |=
            test_bit(word, number - 1) ? signal_bit(call.conventions().signals.numbers.to_host(number)) : 0;
    }
    return set;
}

Result sigpending(Call& call) {
    call.arguments[1] = sizeof(u32);
    return rt_sigpending(call);
}

Result sigprocmask(Call& call) {
    const SignalSet old = call.task.blocked_signals;
    if (call[1] != 0) {
        change_mask(call, from_old_set(call, call.reader(1).word()), low_mask(old_signal_count));
    }
    if (call[2] != 0) {
        store_part_of_set(call, old, call[2], sizeof(u32));
    }
    return 0;
}

/// MIPS passes a pointer to a whole set, and ARM passes a word as its third argument.
Result sigsuspend(Call& call) {
    call.mask_while_waiting(follows_irix(call.memory.model()) ? call.reader(0).signal_set()
                                                              : from_old_set(call, call[2]));
    return call.block(OnSignal::fail);
}

/// Both ports have a structure of their own: flags, handler and mask on MIPS, and on ARM handler, mask, flags
/// and restorer.
Result sigaction(Call& call) {
    std::optional<SignalAction> action;
    StructReader reader = call.reader(1);
    const Flags& flags = call.conventions().signals.action_flags;
    if (call[1] != 0) {
        action.emplace();
        action->flags = follows_irix(call.memory.model()) ? flags.to_host(reader.word()) : 0;
        action->handler = reader.word();
        action->mask = from_old_set(call, reader.word()) & ~unblockable_signals;
        if (!follows_irix(call.memory.model())) {
            action->flags = reader.word();
            action->restorer = reader.word();
        }
    }
    SignalAction old = exchange_action(call, action);
    if (call[2] == 0) {
        return 0;
    }
    old.mask &= low_mask(old_signal_count);
    StructWriter writer = call.writer();
    if (follows_irix(call.memory.model())) {
        write_signal_action(writer, old);
    } else {
        writer.word(old.handler).word(static_cast<u64>(old.mask)).word(old.flags).word(old.restorer);
    }
    writer.store(call[2]);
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
        return send_to(call, find_any_process(call.globals, target), info);
    }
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
    return send_to(call, find_any_task(call.globals, call.integer(0)),
                   sent_by(call.task, call.signal(1), SI_TKILL));
}

Result tgkill(Call& call) {
    return send_to(call, find_thread(call), sent_by(call.task, call.signal(2), SI_TKILL));
}

Result rt_sigqueueinfo(Call& call) {
    const SignalInfo info = queued_info(call, 1);
    return send_to(call, find_any_process(call.globals, call.integer(0)), info);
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

constexpr auto rows_32_bit = std::to_array<SystemCall>({
    {"sigaction", sigaction},
    {"sigpending", sigpending},
    {"sigprocmask", sigprocmask},
    {"sigsuspend", sigsuspend},
});

}  // namespace

int change_alternate_stack(Call& call, StructReader reader) {
    auto [stack, flags] = read_alternate_stack(reader);
    stack.disarms = (flags & AlternateStack::ss_autodisarm) != 0;
    flags &= ~AlternateStack::ss_autodisarm;
    if (call.task.alternate_stack.holds(call.abi().stack_pointer(call.registers()))) {
        return EPERM;
    }
    if (flags != 0 && flags != SS_ONSTACK && flags != SS_DISABLE) {
        return EINVAL;
    }
    if (flags != SS_DISABLE && stack.size < call.conventions().signals.min_stack_size) {
        return ENOMEM;
    }
    call.task.alternate_stack = flags == SS_DISABLE ? AlternateStack{.disarms = stack.disarms} : stack;
    return 0;
}

Result send_to_process(Call& call, Process* target, const SignalInfo& info) {
    return send_to(call, target, info);
}

CallRows signal_calls() {
    return {rows, rows_32_bit};
}

}  // namespace pmusim::process::calls
