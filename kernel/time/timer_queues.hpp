#pragma once

#include <map>
#include <vector>

#include "kernel/common/cpu_services.hpp"
#include "kernel/time/clock_source.hpp"
#include "kernel/time/event_timer.hpp"

namespace pmusim {

/// High-resolution timers. Deadlines are in the clock source's time and the hardware timer takes a delay, so
/// a clock that reads behind makes timers late.
class TimerQueues {
public:
    TimerQueues(ClockSource& clock, EventTimer& hardware, unsigned cpu_count)
        : clock_(clock), hardware_(hardware), queues_(cpu_count) {}

    TimerId start(CpuServices& cpu, Nanoseconds deadline, TimerCallback callback);
    /// The hardware timer is left as it is.
    void cancel(TimerId timer);
    /// Sets the hardware timer for this CPU's first deadline.
    void reprogram(CpuServices& cpu);
    /// Returns false if the interrupt was not the timer's.
    bool handle_interrupt(CpuServices& cpu);

private:
    struct Queue {
        std::map<std::pair<Nanoseconds, TimerId>, TimerCallback> timers;
        bool expiring = false;
    };

    Queue& queue_of(CpuServices& cpu) { return queues_[cpu.processor().index()]; }

    ClockSource& clock_;
    EventTimer& hardware_;
    std::vector<Queue> queues_;
    /// By these cancel() finds a timer in its queue.
    std::map<TimerId, Nanoseconds> deadlines_;
    TimerId last_id_ = 0;
};

}  // namespace pmusim
