#include "kernel/time/timer_queues.hpp"

namespace pmusim {

TimerId TimerQueues::start(CpuServices& cpu, Nanoseconds deadline, TimerCallback callback) {
    Queue& queue = queue_of(cpu);
    const TimerId id = ++last_id_;
    deadlines_.emplace_hint(deadlines_.end(), id, deadline);
    const auto added = queue.timers.emplace(std::pair(deadline, id), std::move(callback)).first;
    if (added == queue.timers.begin() && !queue.expiring) {
        reprogram(cpu);
    }
    return id;
}

void TimerQueues::cancel(TimerId timer) {
    if (const auto found = deadlines_.extract(timer)) {
        for (Queue& queue : queues_) {
            queue.timers.erase({found.mapped(), timer});
        }
    }
}

void TimerQueues::reprogram(CpuServices& cpu) {
    cpu.run(Routine::timer_program);
    const Queue& queue = queue_of(cpu);
    if (queue.timers.empty()) {
        hardware_.disarm(cpu.processor());
        return;
    }
    const Nanoseconds deadline = queue.timers.begin()->first.first;
    const Nanoseconds now = cpu.clock();
    hardware_.arm(cpu.processor(), std::min(deadline > now ? deadline - now : 0, clock_.longest_gap()));
}

bool TimerQueues::handle_interrupt(CpuServices& cpu) {
    if (!hardware_.acknowledge(cpu.processor())) {
        return false;
    }
    cpu.run(Routine::timer_interrupt);
    const Nanoseconds now = cpu.clock();
    Queue& queue = queue_of(cpu);
    queue.expiring = true;
    while (!queue.timers.empty() && queue.timers.begin()->first.first <= now) {
        const auto expired = queue.timers.extract(queue.timers.begin());
        deadlines_.erase(expired.key().second);
        expired.mapped()(cpu);
    }
    queue.expiring = false;
    reprogram(cpu);
    return true;
}

}  // namespace pmusim
