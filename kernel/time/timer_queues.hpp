#pragma once

#include <map>
#include <vector>

#include "kernel/common/cpu_services.hpp"
#include "kernel/time/clock_event_device.hpp"
#include "kernel/time/clock_source.hpp"

namespace pmusim {

/// Keeps each CPU's high-resolution timers. Deadlines are in the clock source's time and the hardware timer
/// takes a delay, so a clock that reads behind makes timers late. Models Linux's `hrtimer_cpu_base`.
class TimerQueues {
public:
    TimerQueues(ClockSource& clock, ClockEventDevice& hardware, unsigned cpu_count)
        : clock_(clock), hardware_(hardware), queues_(cpu_count) {}

    /// Models Linux's `hrtimer_start`.
    TimerId start(CpuServices& cpu, Nanoseconds deadline, TimerCallback callback);
    /// Removes the timer, and leaves the hardware timer as it is. Models Linux's `hrtimer_cancel`.
    void cancel(TimerId timer);
    /// Sets the hardware timer for this CPU's first deadline. Models Linux's `hrtimer_force_reprogram`.
    void reprogram(CpuServices& cpu);
    /// Runs the expired timers, or returns false if the timer did not raise the interrupt. Models Linux's
    /// `hrtimer_interrupt`.
    bool handle_interrupt(CpuServices& cpu);

private:
    struct Queue {
        std::map<std::pair<Nanoseconds, TimerId>, TimerCallback> timers;
        bool expiring = false;
    };

    Queue& queue_of(CpuServices& cpu) { return queues_[cpu.processor().index()]; }

    ClockSource& clock_;
    ClockEventDevice& hardware_;
    std::vector<Queue> queues_;
    /// cancel() needs a timer's deadline to find it in its queue.
    std::map<TimerId, Nanoseconds> deadlines_;
    TimerId last_id_ = 0;
};

}  // namespace pmusim
