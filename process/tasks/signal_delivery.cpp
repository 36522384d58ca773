#include "process/tasks/signal_delivery.hpp"

#include "base/log.hpp"
#include "cores/profile/instrumentation.hpp"
#include "process/common/system_call_error.hpp"
#include "process/tasks/lifecycle.hpp"
#include "process/tasks/timers.hpp"

namespace pmusim::process {
namespace {

bool is_blocked(const Task& task, int signal) {
    return (task.blocked_signals & signal_bit(signal)) != 0;
}

/// Returns the signals that would end the task's wait, or interrupt it.
SignalSet wanted_signals(const Task& task) {
    const SignalSet awaited = task.blocked_call ? task.blocked_call->awaited : 0;
    return task.must_end ? 0 : ~task.blocked_signals | awaited;
}

void offer_signals(GlobalState& globals, Task& task) {
    PendingSignals& pending = task.process.pending;
    if ((pending.set() & wanted_signals(task)) != 0) {
        pending.pass_to(task.pending, ~task.blocked_signals);
        globals.scheduler.wake_or_interrupt(task);
    }
}

void offer_signals(GlobalState& globals, Process& process) {
    for (Task* task : process.tasks) {
        offer_signals(globals, *task);
    }
    process.signal_waiters.wake_all();
}

void wake_or_interrupt_all(GlobalState& globals, const Process& process) {
    for (Task* task : process.tasks) {
        globals.scheduler.wake_or_interrupt(*task);
    }
}

/// Applies the effects that SIGCONT and the stop signals have as they are sent, even if they are blocked or
/// ignored.
void apply_job_control(GlobalState& globals, Process& process, int signal) {
    if ((signal_bit(signal) & stopping_signals) != 0) {
        discard_signals(process, signal_bit(SIGCONT));
    }
    if (signal != SIGCONT) {
        return;
    }
    discard_signals(process, stopping_signals);
    if (std::exchange(process.stopped_by, std::nullopt)) {
        wake_or_interrupt_all(globals, process);
        notify_parent(globals, process, {CLD_CONTINUED, SIGCONT});
    }
}

/// Returns false if the frame cannot be written.
bool enter_handler(const Context& context, const SignalInfo& info, const SignalAction& action) {
    const Task& task = context.task;
    const AlternateStack& alternate = task.alternate_stack;
    const u64 stack_pointer = context.abi().stack_pointer(context.registers());
    const bool changes_stack = (action.flags & SA_ONSTACK) != 0 && alternate.flags_at(stack_pointer) == 0;
    const Registers interrupted = context.registers();
    UserMemory memory = context.user_memory();
    try {
        context.abi().enter_handler(memory, context.registers(),
                                    {info, action, task.saved_mask.value_or(task.blocked_signals), alternate,
                                     changes_stack ? alternate.start + alternate.size : stack_pointer});
    } catch (const SystemCallError&) {
        return false;
    }
    if (CallStack* calls = context.cpu.processor().instrumentation().calls) {
        const bool on_alternate =
            calls->stack_pointer(context.registers()) - alternate.start < alternate.size;
        calls->enter_handler(interrupted, context.registers(), on_alternate ? alternate.start : 0);
    }
    return true;
}

void run_handler(const Context& context, const SignalInfo& info, const SignalAction& action) {
    Task& task = context.task;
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
    PMUSIM_LOG_ON(context.cpu.processor(), sched, debug, "task {} enters its handler of {} at {:#x}",
                  task.id.tid, signal_name(info.number), action.handler);
    task.saved_mask.reset();
    if (task.alternate_stack.disarms) {
        task.alternate_stack = {};
    }
    task.blocked_signals |= action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(info.number));
    if ((action.flags & SA_RESETHAND) != 0) {
        task.process.actions[info.number].handler = SignalAction::default_handler;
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

void send_signal(GlobalState& globals, Task& task, const SignalInfo& info) {
    if (!is_simulated(task.process)) {
        return;
    }
    apply_job_control(globals, task.process, info.number);
    if (is_dropped(task, info.number)) {
        return;
    }
    task.pending.add(info);
    if ((wanted_signals(task) & signal_bit(info.number)) != 0) {
        globals.scheduler.wake_or_interrupt(task);
    }
    task.process.signal_waiters.wake_all();
}

void send_signal(GlobalState& globals, Process& process, SignalInfo info) {
    // Init and the shell ignore whatever they are sent.
    if (process.is_zombie() || !is_simulated(process)) {
        return;
    }
    apply_job_control(globals, process, info.number);
    if (is_dropped(*process.tasks.front(), info.number)) {
        return;
    }
    info.for_process = true;
    process.pending.add(info);
    if (Task* preferred = globals.tasks.find(info.preferred_thread)) {
        offer_signals(globals, *preferred);
    }
    offer_signals(globals, process);
}

bool retarget_process_signals(GlobalState& globals, Task& task) {
    if (task.pending.count() == 0 ||
        !task.pending.pass_to(task.process.pending, task.must_end ? ~SignalSet{0} : task.blocked_signals)) {
        return false;
    }
    offer_signals(globals, task.process);
    return true;
}

void discard_signals(Process& process, SignalSet unwanted) {
    process.pending.discard(unwanted);
    for (Task* task : process.tasks) {
        task->pending.discard(unwanted);
    }
}

SignalSet pending_signals(const Task& task) {
    return task.pending.set() | task.process.pending.set();
}

void force_signal(Task& task, const SignalInfo& info) {
    if (is_blocked(task, info.number) || is_dropped(task, info.number)) {
        task.process.actions[info.number].handler = SignalAction::default_handler;
        task.blocked_signals &= ~signal_bit(info.number);
    }
    task.pending.add(info);
}

std::optional<int> next_signal(Task& task) {
    task.process.pending.pass_to(task.pending, ~task.blocked_signals);
    if (task.pending.count() == 0) {
        return std::nullopt;
    }
    task.pending.discard(task.process.actions.ignored() & ~task.blocked_signals);
    return task.pending.next(~task.blocked_signals);
}

std::optional<int> next_among(const Task& task, SignalSet wanted) {
    const std::optional<int> own = task.pending.next(wanted);
    return own ? own : task.process.pending.next(wanted);
}

SignalInfo take_signal(const Context& context, int signal) {
    const bool is_own = (context.task.pending.set() & signal_bit(signal)) != 0;
    SignalInfo info = (is_own ? context.task.pending : context.process().pending).take(signal);
    PMUSIM_LOG_ON(context.cpu.processor(), sched, debug, "task {} takes {}{}{}", context.task.id.tid,
                  signal_name(signal), info.cause.empty() ? "" : ": ", info.cause);
    restart_delivered_timers(context);
    const auto timer = context.process().timers.find(static_cast<int>(info.sender));
    if (info.code == SI_TIMER && timer != context.process().timers.end()) {
        info.sender_detail = timer->second->overruns;
    }
    return info;
}

void deliver_signal(const Context& context, int signal) {
    // Taking the signal can take simulated time, in which another thread may change the action.
    Process& process = context.process();
    const Disposition disposition = process.actions.disposition(signal);
    const SignalAction action = process.actions[signal];
    if (disposition == Disposition::stop) {
        process.stopped_by = signal;
        wake_or_interrupt_all(context.globals, process);
        notify_parent(context.globals, process, {CLD_STOPPED, signal});
    }
    const SignalInfo info = take_signal(context, signal);
    if (disposition == Disposition::handle) {
        run_handler(context, info, action);
    } else if (disposition == Disposition::terminate) {
        context.kill(signal, info.cause);
    }
}

}  // namespace pmusim::process
