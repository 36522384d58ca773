// This file has the calls on clocks, sleeps, timers and CPU usage.

#include "process/calls/time_calls.hpp"

#include <array>
#include <ctime>

#include <sys/resource.h>
#include <sys/time.h>

#include "process/calls/call_rows.hpp"
#include "process/tasks/limit_checks.hpp"
#include "process/tasks/timers.hpp"

namespace pmusim::process::calls {
namespace {

/// Decodes a negative clock id, which names the CPU-time clock of a process or a thread. An owner of 0 is the
/// caller.
GuestClock cpu_clock_of(const Call& call, int id) {
    constexpr int owner_shift = 3;
    constexpr unsigned thread_bit = 2;
    constexpr Field measure{1, 0};
    constexpr u64 user_time = 1;
    constexpr u64 descriptor = 3;
    require(measure.of(id) != descriptor, EINVAL);
    const auto owner = static_cast<u32>(~(id >> owner_shift));
    if (test_bit(id, thread_bit)) {
        const Task* thread = owner == 0 ? &call.task : call.globals.tasks.find(owner);
        require(thread != nullptr && thread->id.pid == call.task.id.pid, EINVAL);
        return {ClockKind::thread_cpu, thread->id.tid};
    }
    const Process* process = owner == 0 ? &call.process() : find_any_process(call.globals, owner);
    require(process != nullptr && (owner == 0 || owner == process->pid || owner == call.task.id.tid), EINVAL);
    return {measure.of(id) == user_time ? ClockKind::user_cpu : ClockKind::cpu, process->pid};
}

GuestClock clock_argument(const Call& call, unsigned index) {
    const int id = call.integer(index);
    if (id < 0) {
        return cpu_clock_of(call, id);
    }
    switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        return {ClockKind::realtime};
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        return {ClockKind::monotonic};
    case CLOCK_PROCESS_CPUTIME_ID:
        return {ClockKind::cpu, call.task.id.pid};
    case CLOCK_THREAD_CPUTIME_ID:
        return {ClockKind::thread_cpu, call.task.id.tid};
    default:
        throw SystemCallError(EINVAL);
    }
}

/// Returns the clock in argument 0, which must be one that Linux has timers for.
GuestClock timer_clock_argument(const Call& call) {
    const int id = call.integer(0);
    // The alarm clocks need a real-time clock device, which no board has.
    require(id != CLOCK_MONOTONIC_RAW && id != CLOCK_REALTIME_COARSE && id != CLOCK_MONOTONIC_COARSE &&
                id != CLOCK_REALTIME_ALARM && id != CLOCK_BOOTTIME_ALARM,
            EOPNOTSUPP);
    return clock_argument(call, 0);
}

void store_time(Call& call, u64 address, Nanoseconds time, TimeUnit unit) {
    StructWriter writer = call.writer();
    call.write_time(writer, time, unit);
    writer.store(address);
}

Result sleep_until(Call& call, Nanoseconds deadline, u64 remainder_address) {
    if (call.has_passed(deadline)) {
        return 0;
    }
    if (call.is_interrupted() && remainder_address != 0) {
        store_time(call, remainder_address, time_until(deadline, call.cpu.clock()), TimeUnit::nanosecond);
    }
    return call.block(OnSignal::fail, deadline);
}

/// Sleeps until a process has used some CPU time. Models Linux's `do_cpu_nanosleep`.
Result sleep_on_cpu_clock(Call& call, GuestClock clock, Nanoseconds time, bool absolute) {
    struct Sleep : CallState {
        TimerHandle timer = std::make_shared<IntervalTimer>();
    };
    if (!call.state) {
        if (time <= (absolute ? read_clock(call, clock) : 0)) {
            return 0;
        }
        const auto sleep = std::make_shared<Sleep>();
        call.state = sleep;
        sleep->timer->clock = clock;
        set_timer(call, sleep->timer, {.value = time}, absolute);
    }
    IntervalTimer& timer = *dynamic_cast<Sleep&>(*call.state).timer;
    call.wait_on(timer.sleepers);
    if (timer.deadline == never) {
        return 0;
    }
    if (call.is_interrupted() && !absolute && call[3] != 0) {
        store_time(call, call[3], read_timer(call, timer).value, TimeUnit::nanosecond);
    }
    return call.block(OnSignal::fail);
}

TimerSetting setting_argument(Call& call, unsigned index, TimeUnit unit) {
    StructReader reader = call.reader(index);
    TimerSetting setting;
    setting.interval = call.read_time(reader, unit);
    setting.value = call.read_time(reader, unit);
    return setting;
}

void store_setting(Call& call, u64 address, const IntervalTimer& timer, TimeUnit unit) {
    const TimerSetting setting = read_timer(call, timer);
    StructWriter writer = call.writer();
    call.write_time(writer, setting.interval, unit);
    call.write_time(writer, setting.value == 0 ? 0 : std::max(setting.value, static_cast<u64>(unit)), unit);
    writer.store(address);
}

TimerHandle itimer_argument(Call& call) {
    struct Kind {
        ClockKind clock;
        int signal;
    };
    // The rows are for ITIMER_REAL, ITIMER_VIRTUAL and ITIMER_PROF.
    constexpr std::array kinds = {Kind{ClockKind::monotonic, SIGALRM}, Kind{ClockKind::user_cpu, SIGVTALRM},
                                  Kind{ClockKind::cpu, SIGPROF}};
    require(call[0] < kinds.size(), EINVAL);
    TimerHandle& timer = call.process().timers[-1 - call.integer(0)];
    if (!timer) {
        timer = std::make_shared<IntervalTimer>();
        timer->clock = {kinds[call[0]].clock, call.task.id.pid};
        timer->signal.number = kinds[call[0]].signal;
    }
    return timer;
}

TimerHandle timer_argument(Call& call) {
    require(call.integer(0) >= 0 && call.process().timers.contains(call.integer(0)), EINVAL);
    return call.process().timers[call.integer(0)];
}

/// Sets the timer's signal and target thread from the sigevent that argument 1 points to.
void read_notification(Call& call, IntervalTimer& timer) {
    SignalInfo& signal = timer.signal;
    StructReader event = call.reader(1);
    signal.value = event.word();
    const SignalConventions& signals = call.conventions().signals;
    const int number = signals.numbers.to_host(static_cast<int>(event.signed_integer(sizeof(i32))));
    const i64 method = event.signed_integer(sizeof(i32));
    require(
        method == SIGEV_NONE || method == SIGEV_SIGNAL || method == SIGEV_THREAD || method == SIGEV_THREAD_ID,
        EINVAL);
    if (method == SIGEV_THREAD_ID) {
        timer.thread = event.integer(sizeof(u32));
        const Task* thread = call.globals.tasks.find(timer.thread);
        require(thread != nullptr && thread->id.pid == call.task.id.pid, EINVAL);
    }
    require(method == SIGEV_NONE || (number >= 1 && number <= signals.count), EINVAL);
    signal.number = method == SIGEV_NONE ? 0 : number;
}

u64 in_user_ticks(Nanoseconds time) {
    return scale(time, user_ticks_per_second, nanoseconds_per_second);
}

Result clock_gettime(Call& call) {
    store_time(call, call[1], read_clock(call, clock_argument(call, 0)), TimeUnit::nanosecond);
    return 0;
}

Result clock_getres(Call& call) {
    clock_argument(call, 0);
    // With high-resolution timers Linux says 1 ns, however coarse its clock source.
    if (call[1] != 0) {
        store_time(call, call[1], 1, TimeUnit::nanosecond);
    }
    return 0;
}

Result gettimeofday(Call& call) {
    if (call[0] != 0) {
        store_time(call, call[0], read_clock(call, {ClockKind::realtime}), TimeUnit::microsecond);
    }
    if (call[1] != 0) {
        call.writer().pad_to(sizeof(struct timezone)).store(call[1]);
    }
    return 0;
}

Result time(Call& call) {
    const u64 seconds = read_clock(call, {ClockKind::realtime}) / nanoseconds_per_second;
    if (call[0] != 0) {
        call.writer().word(seconds).store(call[0]);
    }
    return seconds;
}

Result times(Call& call) {
    const Nanoseconds now = call.cpu.clock();
    StructWriter figures = call.writer();
    for (const Usage& usage : {usage_of(call.process(), now), call.process().usage_of_children}) {
        figures.word(in_user_ticks(usage.user)).word(in_user_ticks(usage.kernel));
    }
    if (call[0] != 0) {
        figures.store(call[0]);
    }
    return in_user_ticks(now);
}

Result getrusage(Call& call) {
    switch (call.integer(0)) {
    case RUSAGE_SELF:
        store_usage(call, usage_of(call.process(), call.cpu.clock()), call[1]);
        return 0;
    case RUSAGE_THREAD:
        store_usage(call, call.task.usage(call.cpu.clock()), call[1]);
        return 0;
    case RUSAGE_CHILDREN:
        store_usage(call, call.process().usage_of_children, call[1]);
        return 0;
    default:
        throw SystemCallError(EINVAL);
    }
}

Result nanosleep(Call& call) {
    require(call[0] != 0, EFAULT);
    return sleep_until(call, call.deadline_from(0, TimeUnit::nanosecond), call[1]);
}

Result clock_nanosleep(Call& call) {
    require(call.integer(0) != CLOCK_THREAD_CPUTIME_ID, EOPNOTSUPP);
    const GuestClock clock = timer_clock_argument(call);
    StructReader reader = call.reader(2);
    const Nanoseconds time = call.read_time(reader, TimeUnit::nanosecond);
    const bool absolute = (call.integer(1) & TIMER_ABSTIME) != 0;
    if (clock.counts_cpu_time()) {
        require(clock.kind != ClockKind::thread_cpu || clock.owner != call.task.id.tid, EINVAL);
        return sleep_on_cpu_clock(call, clock, time, absolute);
    }
    if (absolute) {
        return sleep_until(call, since_boot(time, clock.kind), 0);
    }
    return sleep_until(call, call.deadline_after(time), call[3]);
}

Result getitimer(Call& call) {
    store_setting(call, call[1], *itimer_argument(call), TimeUnit::microsecond);
    return 0;
}

Result setitimer(Call& call) {
    const TimerHandle timer = itimer_argument(call);
    const TimerSetting setting =
        call[1] != 0 ? setting_argument(call, 1, TimeUnit::microsecond) : TimerSetting{};
    if (call[2] != 0) {
        store_setting(call, call[2], *timer, TimeUnit::microsecond);
    }
    set_timer(call, timer, setting, false);
    return 0;
}

Result alarm(Call& call) {
    const TimerSetting setting{.value = static_cast<u32>(call[0]) * nanoseconds_per_second};
    call.arguments[0] = ITIMER_REAL;
    const TimerHandle timer = itimer_argument(call);
    const Nanoseconds left = read_timer(call, *timer).value;
    set_timer(call, timer, setting, false);
    // The result is rounded to the nearest second, but never down to 0, which would mean that no alarm was
    // set.
    return left == 0 ? 0 : std::max<u64>((left + nanoseconds_per_second / 2) / nanoseconds_per_second, 1);
}

Result timer_create(Call& call) {
    std::map<int, TimerHandle>& timers = call.process().timers;
    const GuestClock clock = timer_clock_argument(call);
    require(may_queue_signal(call.globals, call.process()), EAGAIN);
    int id = 0;
    do {
        id = call.process().next_timer_id;
        call.process().next_timer_id = id == std::numeric_limits<int>::max() ? 0 : id + 1;
    } while (timers.contains(id));
    IntervalTimer timer{.clock = clock};
    timer.signal = {
        .number = SIGALRM, .code = SI_TIMER, .sender = static_cast<u32>(id), .value = static_cast<u64>(id)};
    if (call[1] != 0) {
        read_notification(call, timer);
    }
    call.writer().integer(sizeof(i32), id).store(call[2]);
    timers[id] = std::make_shared<IntervalTimer>(timer);
    return 0;
}

Result timer_settime(Call& call) {
    require(call[2] != 0, EINVAL);
    const TimerHandle timer = timer_argument(call);
    const TimerSetting setting = setting_argument(call, 2, TimeUnit::nanosecond);
    if (call[3] != 0) {
        store_setting(call, call[3], *timer, TimeUnit::nanosecond);
    }
    set_timer(call, timer, setting, (call.integer(1) & TIMER_ABSTIME) != 0);
    return 0;
}

Result timer_gettime(Call& call) {
    store_setting(call, call[1], *timer_argument(call), TimeUnit::nanosecond);
    return 0;
}

Result timer_getoverrun(Call& call) {
    return timer_argument(call)->overruns;
}

Result timer_delete(Call& call) {
    set_timer(call, timer_argument(call), {}, false);
    call.process().timers.erase(call.integer(0));
    return 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"alarm", alarm},
    {"clock_getres", clock_getres},
    {"clock_getres_time64", clock_getres, TimeWidth::wide},
    {"clock_gettime", clock_gettime},
    {"clock_gettime64", clock_gettime, TimeWidth::wide},
    {"clock_nanosleep", clock_nanosleep},
    {"clock_nanosleep_time64", clock_nanosleep, TimeWidth::wide},
    {"getitimer", getitimer},
    {"getrusage", getrusage},
    {"gettimeofday", gettimeofday},
    {"nanosleep", nanosleep},
    {"setitimer", setitimer},
    {"time", time},
    {"timer_create", timer_create},
    {"timer_delete", timer_delete},
    {"timer_getoverrun", timer_getoverrun},
    {"timer_gettime", timer_gettime},
    {"timer_gettime64", timer_gettime, TimeWidth::wide},
    {"timer_settime", timer_settime},
    {"timer_settime64", timer_settime, TimeWidth::wide},
    {"times", times},
});

}  // namespace

void store_usage(Call& call, const Usage& usage, u64 address) {
    // A struct rusage has 18 words. The model fills the times, ru_maxrss, ru_minflt, ru_nvcsw and ru_nivcsw.
    constexpr u64 kibibyte = 1024;
    constexpr unsigned minor_faults_word = 8;
    constexpr unsigned voluntary_switches_word = 16;
    StructWriter writer = call.writer();
    call.write_time(writer, usage.user, TimeUnit::microsecond);
    call.write_time(writer, usage.kernel, TimeUnit::microsecond);
    writer.word(usage.peak_resident / kibibyte);
    writer.pad_to(minor_faults_word * call.word_size()).word(usage.page_faults);
    writer.pad_to(voluntary_switches_word * call.word_size()).word(usage.sleeps).word(usage.preemptions);
    writer.store(address);
}

CallRows time_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
