#include "process/tasks/task.hpp"

#include <algorithm>

namespace pmusim::process {

void CpuTime::update(Nanoseconds now) {
    // A faulty clock source can step back.
    const Nanoseconds running = switched_in_at && now > *switched_in_at ? now - *switched_in_at : 0;
    const Nanoseconds sum = std::max(before_last_switch + running, total());
    const Nanoseconds kernel_share =
        kernel_ticks == 0 ? 0 : scale(sum, kernel_ticks, kernel_ticks + user_ticks);
    kernel = std::clamp(kernel_share, kernel, sum - user);
    user = sum - kernel;
}

Usage& Usage::operator+=(const Usage& other) {
    user += other.user;
    kernel += other.kernel;
    page_faults += other.page_faults;
    sleeps += other.sleeps;
    preemptions += other.preemptions;
    return *this;
}

Usage Task::usage(Nanoseconds now) {
    time.update(now);
    return {time.user, time.kernel, page_faults, sleeps, preemptions};
}

Usage usage_of(const Process& process, Nanoseconds now) {
    Usage usage = process.usage_of_ended_tasks;
    for (Task* task : process.tasks) {
        usage += task->usage(now);
    }
    return usage;
}

}  // namespace pmusim::process
