#include "kernel/process/signals/delivery.hpp"

#include "base/error.hpp"
#include "kernel/process/system_call_error.hpp"
#include "kernel/process/timers.hpp"

namespace pmusim::process {
namespace {

bool is_blocked(const Task& task, int signal) {
    return (task.blocked_signals & signal_bit(signal)) != 0;
}

/// Returns false if the frame cannot be written.
bool enter_handler(const Context& context, const SignalInfo& info, const SignalAction& action) {
    const Task& task = context.task;
    const AlternateStack& alternate = task.alternate_stack;
    const u64 stack_pointer = context.abi().stack_pointer(context.registers());
    const bool changes_stack = (action.flags & SA_ONSTACK) != 0 && alternate.flags_at(stack_pointer) == 0;
    UserMemory memory = context.user_memory();
    try {
        context.abi().enter_handler(memory, context.registers(),
                                    {info, action, task.saved_mask.value_or(task.blocked_signals), alternate,
                                     changes_stack ? alternate.start + alternate.size : stack_pointer});
    } catch (const SystemCallError&) {
        return false;
    }
    return true;
}

void run_handler(const Context& context, const SignalInfo& info) {
    Task& task = context.task;
    SignalAction& action = task.process.actions[info.number];
    context.cpu.run(Routine::signal_delivery);
    if (!enter_handler(context, info, action)) {
        if (info.number == SIGSEGV) {
            context.kill(SIGSEGV, "no room on the stack for its handler");
        } else {
            const std::string cause = "no room on the stack for the handler of " + signal_name(info.number);
            force_signal(task, {.number = SIGSEGV, .cause = cause});
        }
        return;
    }
    task.saved_mask.reset();
    task.blocked_signals |= action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(info.number));
    if ((action.flags & SA_RESETHAND) != 0) {
        action.handler = SignalAction::default_handler;
    }
}

}  // namespace

SignalInfo sent_by(const Task& sender, int signal, int code) {
    return {.number = signal, .code = code, .sender = sender.id.pid, .sender_detail = getuid()};
}

bool is_dropped(const Task& task, int signal) {
    // The action of a blocked signal may change before it is delivered.
    return !is_blocked(task, signal) && task.process.actions.disposition(signal) == Disposition::ignore;
}

void send_signal(System& system, Task& task, const SignalInfo& info) {
    if (is_dropped(task, info.number)) {
        return;
    }
    task.pending.add(info);
    const SignalSet awaited = task.blocked_call ? task.blocked_call->awaited : 0;
    if (!is_blocked(task, info.number) || (awaited & signal_bit(info.number)) != 0) {
        system.scheduler.wake(task);
    }
}

void force_signal(Task& task, const SignalInfo& info) {
    if (is_blocked(task, info.number) || is_dropped(task, info.number)) {
        task.process.actions[info.number].handler = SignalAction::default_handler;
        task.blocked_signals &= ~signal_bit(info.number);
    }
    task.pending.add(info);
}

std::optional<int> next_signal(Task& task) {
    if (task.pending.count() == 0) {
        return std::nullopt;
    }
    task.pending.discard(task.process.actions.ignored() & ~task.blocked_signals);
    return task.pending.next(~task.blocked_signals);
}

SignalInfo take_signal(const Context& context, int signal) {
    SignalInfo info = context.task.pending.take(signal);
    restart_delivered_timers(context);
    const auto timer = context.process().timers.find(static_cast<int>(info.sender));
    if (info.code == SI_TIMER && timer != context.process().timers.end()) {
        info.sender_detail = timer->second.overruns;
    }
    return info;
}

void deliver_signal(const Context& context, int signal) {
    const SignalInfo info = take_signal(context, signal);
    const Disposition disposition = context.process().actions.disposition(signal);
    if (disposition == Disposition::stop) {
        throw Error("{} was stopped by {} at {}, and no other process is there to continue it",
                    context.task.name, signal_name(signal), describe_instruction(context));
    }
    if (disposition == Disposition::handle) {
        run_handler(context, info);
    } else {
        context.kill(signal, info.cause);
    }
}

}  // namespace pmusim::process
