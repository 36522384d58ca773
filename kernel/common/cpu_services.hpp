#pragma once

#include <functional>

#include "cores/processor.hpp"
#include "kernel/common/routines.hpp"

namespace pmusim {

class CpuServices;

/// The code that an exception broke into.
struct Interrupted {
    u64 pc = 0;
    Level level = Level::user;
};

using TimerId = u64;
/// Runs in the timer interrupt of the CPU that started the timer.
using TimerCallback = std::function<void(CpuServices&)>;

/// What one CPU's part of the kernel offers to the code that runs on it.
///
/// Every call but processor(), interrupted() and cancel_timer() takes simulated time, during which other CPUs
/// run kernel code too, and run() may also take interrupts. There are no locks: code between two such calls
/// is atomic.
class CpuServices {
public:
    virtual ~CpuServices() = default;

    virtual Processor& processor() = 0;
    virtual Interrupted interrupted() const = 0;
    /// Spends the routine's cost, `times` over.
    virtual void run(Routine routine, u64 times = 1) = 0;
    /// Reads the clock source: the time since boot, which may be coarse or wrong.
    virtual Nanoseconds clock() = 0;
    /// The clock by which perf stamps records and times events. It may be coarser still.
    virtual Nanoseconds perf_clock() { return clock(); }

    virtual TimerId start_timer(Nanoseconds deadline, TimerCallback callback) = 0;
    /// Any CPU may cancel any timer, also one that has expired.
    virtual void cancel_timer(TimerId timer) = 0;

    /// Interrupts another CPU, so that it passes through its way back to user mode.
    virtual void kick(unsigned cpu) = 0;
    /// Sleeps until one interrupt has been handled. The tick may be stopped from then on.
    virtual void idle() = 0;
    /// The CPU is to run a task, so it needs its tick.
    virtual void leave_idle() {}
};

}  // namespace pmusim
