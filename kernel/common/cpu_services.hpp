#pragma once

#include <functional>

#include "cores/processor.hpp"
#include "kernel/common/routines.hpp"

namespace pmusim {

class CpuServices;

/// This is the place in the code at which an exception was taken.
struct Interrupted {
    u64 pc = 0;
    Level level = Level::user;
};

using TimerId = u64;
/// The callback runs in the timer interrupt of the CPU that started the timer.
using TimerCallback = std::function<void(CpuServices&)>;

/// These are the services that the kernel offers to kernel code on one CPU.
///
/// Every call but processor(), interrupted() and cancel_timer() can take simulated time, during which other
/// CPUs run kernel code too, and run() may also take interrupts. There are no locks, because the code between
/// two such calls is atomic.
class CpuServices {
public:
    virtual ~CpuServices() = default;

    virtual Processor& processor() = 0;
    virtual Interrupted interrupted() const = 0;
    /// Spends the cost of the routine, `times` times.
    virtual void run(Routine routine, u64 times = 1) = 0;
    /// Returns the time since boot by the clock source, which may be coarse or stale. Models Linux's
    /// `ktime_get`.
    virtual Nanoseconds clock() = 0;
    /// Returns the latest time that any CPU has read from clock(), and takes no time itself. Models Linux's
    /// `ktime_get_coarse`.
    virtual Nanoseconds coarse_clock() { return clock(); }
    /// Returns the time by which perf stamps records and times events, which may be coarser than clock().
    /// Models Linux's `perf_clock`.
    virtual Nanoseconds perf_clock() { return clock(); }

    /// Starts a timer on this CPU. The deadline is in the time of clock(). Models Linux's `hrtimer_start`.
    virtual TimerId start_timer(Nanoseconds deadline, TimerCallback callback) = 0;
    /// Any CPU may cancel any timer, even one that has expired. Models Linux's `hrtimer_cancel`.
    virtual void cancel_timer(TimerId timer) = 0;

    /// Interrupts another CPU, which then runs its pending cross calls and may reschedule. Models Linux's
    /// `smp_send_reschedule`.
    virtual void send_ipi(unsigned cpu) = 0;
    /// Sleeps until one interrupt has been handled. The tick may stay stopped until leave_idle(). Models one
    /// pass of the loop in Linux's `do_idle`.
    virtual void idle() = 0;
    /// Restarts the tick, because the CPU is about to run a task. Models Linux's `tick_nohz_idle_exit`.
    virtual void leave_idle() {}
};

}  // namespace pmusim
