#include "kernel/process/timers.hpp"

#include <algorithm>

#include "kernel/process/signals/delivery.hpp"

namespace pmusim::process {
namespace {

/// DELAYTIMER_MAX.
constexpr u64 most_overruns = std::numeric_limits<i32>::max();

bool counts_cpu_time(const IntervalTimer& timer) {
    return timer.clock == ClockKind::cpu || timer.clock == ClockKind::user_cpu;
}

/// On the scale of the timer's deadline.
Nanoseconds now_for(const Context& context, const IntervalTimer& timer) {
    return read_clock(context, counts_cpu_time(timer) ? timer.clock : ClockKind::monotonic);
}

/// How often a periodic timer has expired from its deadline until now.
u64 expiries(const IntervalTimer& timer, Nanoseconds now) {
    return time_until(now, timer.deadline) / timer.interval + 1;
}

Nanoseconds next_deadline(const IntervalTimer& timer, Nanoseconds now) {
    return time_after(timer.deadline, scale(expiries(timer, now), timer.interval, 1));
}

void expire(System& system, Process& process, IntervalTimer& timer) {
    timer.started.reset();
    timer.awaits_delivery = timer.interval != 0;
    if (timer.interval == 0) {
        timer.deadline = never;
    }
    if (timer.signal.number != 0) {
        send_signal(system, *process.tasks.front(), timer.signal);
    }
}

void start(const Context& context, IntervalTimer& timer, Nanoseconds deadline) {
    timer.deadline = deadline;
    timer.awaits_delivery = false;
    if (deadline != never && !counts_cpu_time(timer)) {
        timer.started =
            context.cpu.start_timer(deadline, [&system = context.system, &process = context.process(),
                                               &timer](CpuServices&) { expire(system, process, timer); });
    }
}

void cancel(CpuServices& cpu, std::optional<TimerId>& timer) {
    if (timer) {
        cpu.cancel_timer(*timer);
        timer.reset();
    }
}

}  // namespace

Nanoseconds read_clock(const Context& context, ClockKind clock) {
    const Nanoseconds now = context.cpu.clock();
    if (clock == ClockKind::realtime || clock == ClockKind::monotonic) {
        return clock == ClockKind::realtime ? realtime_at_boot + now : now;
    }
    Nanoseconds sum = 0;
    for (Task* task : context.process().tasks) {
        task->time.update(now);
        sum += clock == ClockKind::cpu ? task->time.total() : task->time.user;
    }
    return sum;
}

TimerSetting read_timer(const Context& context, const IntervalTimer& timer) {
    if (timer.deadline == never) {
        return {0, timer.interval};
    }
    const Nanoseconds now = now_for(context, timer);
    const Nanoseconds deadline = timer.awaits_delivery ? next_deadline(timer, now) : timer.deadline;
    // Zero would say that it is off.
    return {std::max<Nanoseconds>(time_until(deadline, now), 1), timer.interval};
}

void set_timer(const Context& context, IntervalTimer& timer, TimerSetting setting, bool absolute) {
    cancel(context.cpu, timer.started);
    timer.interval = setting.value == 0 ? 0 : setting.interval;
    timer.overruns = 0;
    if (setting.value == 0) {
        start(context, timer, never);
    } else if (absolute) {
        start(context, timer, since_boot(setting.value, timer.clock));
    } else {
        start(context, timer, time_after(now_for(context, timer), setting.value));
    }
}

void restart_delivered_timers(const Context& context) {
    Process& process = context.process();
    for (auto& [id, timer] : process.timers) {
        const int signal = timer.signal.number;
        if (!timer.awaits_delivery || signal == 0 || is_dropped(context.task, signal) ||
            (context.task.pending.set() & signal_bit(signal)) != 0) {
            continue;
        }
        const Nanoseconds now = now_for(context, timer);
        timer.overruns = std::min(expiries(timer, now) - 1, most_overruns);
        start(context, timer, next_deadline(timer, now));
    }
}

void expire_cpu_timers(const Context& context) {
    for (auto& [id, timer] : context.process().timers) {
        if (counts_cpu_time(timer) && timer.deadline != never && !timer.awaits_delivery &&
            now_for(context, timer) >= timer.deadline) {
            expire(context.system, context.process(), timer);
        }
    }
}

void cancel_timers(CpuServices& cpu, Process& process) {
    for (auto& [id, timer] : process.timers) {
        cancel(cpu, timer.started);
    }
    process.timers.clear();
    for (Task* task : process.tasks) {
        if (task->blocked_call) {
            cancel(cpu, task->blocked_call->timeout);
        }
    }
}

bool has_running_timer(const Process& process) {
    return std::ranges::any_of(process.timers,
                               [](const auto& entry) { return entry.second.started.has_value(); }) ||
           std::ranges::any_of(process.tasks, [](const Task* task) {
               return task->blocked_call && task->blocked_call->timeout;
           });
}

}  // namespace pmusim::process
