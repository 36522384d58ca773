#include "process/tasks/timers.hpp"

#include <algorithm>

#include "process/tasks/limit_checks.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process {
namespace {

/// This is POSIX's DELAYTIMER_MAX.
constexpr u64 max_overruns = std::numeric_limits<i32>::max();

/// Returns the current time on the same scale as the timer's deadline.
Nanoseconds now_for(const Context& context, const IntervalTimer& timer) {
    return read_clock(context, timer.clock.counts_cpu_time() ? timer.clock : GuestClock{});
}

/// Returns how often a periodic timer has expired from its deadline until now.
u64 expiries(const IntervalTimer& timer, Nanoseconds now) {
    return time_until(now, timer.deadline) / timer.interval + 1;
}

Nanoseconds next_deadline(const IntervalTimer& timer, Nanoseconds now) {
    return time_after(timer.deadline, scale(expiries(timer, now), timer.interval, 1));
}

void expire(GlobalState& globals, Process& process, const TimerHandle& handle) {
    IntervalTimer& timer = *handle;
    timer.started.reset();
    timer.sleepers.wake_all();
    timer.awaits_delivery = timer.interval != 0;
    if (timer.interval == 0) {
        timer.deadline = never;
    }
    if (timer.signal.number == 0) {
        return;
    }
    if (timer.awaits_delivery) {
        process.undelivered_timers[timer.signal.number].push_back(handle);
    }
    if (timer.thread == 0) {
        send_signal(globals, process, timer.signal);
    } else if (Task* thread = globals.tasks.find(timer.thread); thread != nullptr) {
        send_signal(globals, *thread, timer.signal);
    }
}

void cancel(CpuServices& cpu, IntervalTimer& timer) {
    if (timer.started) {
        cpu.cancel_timer(*timer.started);
        timer.started.reset();
    }
}

void start(const Context& context, const TimerHandle& timer, Nanoseconds deadline) {
    cancel(context.cpu, *timer);
    timer->deadline = deadline;
    timer->awaits_delivery = false;
    if (timer->clock.counts_cpu_time() && std::exchange(timer->cpu_timer_owner, context.task.id.pid) == 0) {
        if (Process* measured = find_any_process(context.globals, timer->clock.owner)) {
            measured->cpu_timers.push_back(timer);
        }
    }
    if (deadline == never || timer->clock.counts_cpu_time()) {
        return;
    }
    const TimerId id = context.cpu.start_timer(
        deadline, [&globals = context.globals, &process = context.process(), weak = std::weak_ptr(timer),
                   token = context.globals.timer_token](CpuServices&) {
            if (const TimerHandle expired = weak.lock()) {
                expire(globals, process, expired);
            }
        });
    // Starting takes simulated time, in which another thread may have set the timer.
    if (timer->deadline == deadline && !timer->started) {
        timer->started = id;
    } else {
        context.cpu.cancel_timer(id);
    }
}

/// Drops the deleted timers from the list. It returns a copy, since other threads create and delete timers
/// while time passes.
std::vector<TimerHandle> live_timers(std::vector<std::weak_ptr<IntervalTimer>>& timers) {
    std::erase_if(timers, [](const auto& timer) { return timer.expired(); });
    return {timers.begin(), timers.end()};
}

bool is_pending_in_process(const Process& process, int signal) {
    SignalSet pending = 0;
    for (const Task* task : process.tasks) {
        pending |= pending_signals(*task);
    }
    return (pending & signal_bit(signal)) != 0;
}

}  // namespace

Nanoseconds read_clock(const Context& context, GuestClock clock) {
    const Nanoseconds now = context.cpu.clock();
    if (!clock.counts_cpu_time()) {
        return clock.kind == ClockKind::realtime ? realtime_at_boot + now : now;
    }
    TaskTable& tasks = context.globals.tasks;
    Usage usage;
    if (clock.kind == ClockKind::thread_cpu) {
        Task* thread = tasks.find(clock.owner);
        usage = thread != nullptr ? thread->usage(now) : usage;
    } else if (const Process* process = tasks.find_process(clock.owner)) {
        usage = usage_of(*process, now);
    }
    return usage.user + (clock.kind == ClockKind::user_cpu ? 0 : usage.kernel);
}

TimerSetting read_timer(const Context& context, const IntervalTimer& timer) {
    const Nanoseconds now = timer.deadline == never ? 0 : now_for(context, timer);
    if (timer.deadline == never) {
        return {0, timer.interval};
    }
    const Nanoseconds deadline = timer.awaits_delivery ? next_deadline(timer, now) : timer.deadline;
    // A value of zero would mean that the timer is disarmed.
    return {std::max<Nanoseconds>(time_until(deadline, now), 1), timer.interval};
}

void set_timer(const Context& context, const TimerHandle& timer, TimerSetting setting, bool absolute) {
    Nanoseconds deadline = never;
    if (setting.value != 0) {
        deadline = absolute ? since_boot(setting.value, timer->clock.kind)
                            : time_after(now_for(context, *timer), setting.value);
    }
    timer->interval = setting.value == 0 ? 0 : setting.interval;
    timer->overruns = 0;
    start(context, timer, deadline);
}

void restart_delivered_timers(const Context& context) {
    std::vector<TimerHandle> delivered;
    for (auto& [signal, timers] : context.process().undelivered_timers) {
        if (!timers.empty() && !is_dropped(context.task, signal) &&
            !is_pending_in_process(context.process(), signal)) {
            std::ranges::copy(live_timers(timers), std::back_inserter(delivered));
            timers.clear();
        }
    }
    for (const TimerHandle& timer : delivered) {
        const Nanoseconds now = now_for(context, *timer);
        if (timer->awaits_delivery) {
            timer->overruns = std::min(expiries(*timer, now) - 1, max_overruns);
            start(context, timer, next_deadline(*timer, now));
        }
    }
}

void expire_cpu_timers(const Context& context) {
    for (const TimerHandle& timer : live_timers(context.process().cpu_timers)) {
        const auto is_running = [&] { return timer->deadline != never && !timer->awaits_delivery; };
        if (!is_running()) {
            continue;
        }
        const Nanoseconds now = now_for(context, *timer);
        Process* owner = context.globals.tasks.find_process(timer->cpu_timer_owner);
        if (is_running() && now >= timer->deadline && owner != nullptr) {
            // A profiler's signal has to reach the thread that is using the time.
            timer->signal.preferred_thread = owner == &context.process() ? context.task.id.tid : 0;
            expire(context.globals, *owner, timer);
        }
    }
    check_cpu_limit(context);
}

void cancel_timers(CpuServices& cpu, Process& process, int first_id) {
    const auto first = process.timers.lower_bound(first_id);
    for (auto next = first; next != process.timers.end(); ++next) {
        cancel(cpu, *next->second);
    }
    process.timers.erase(first, process.timers.end());
}

}  // namespace pmusim::process
