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
    peak_resident = std::max(peak_resident, other.peak_resident);
    return *this;
}

void Process::apply_limits() {
    space.set_stack_limit(limits[RLIMIT_STACK].soft);
    space.set_size_limit(limits[RLIMIT_AS].soft);
    files.set_limit(limits[RLIMIT_NOFILE].soft);
}

Usage Task::usage(Nanoseconds now) {
    time.update(now);
    return {time.user,
            time.kernel,
            page_faults,
            sleeps,
            preemptions,
            std::max(process.usage_of_ended_tasks.peak_resident, process.space.sizes().peak_resident)};
}

Usage usage_of(const Process& process, Nanoseconds now) {
    Usage usage = process.usage_of_ended_tasks;
    for (Task* task : process.tasks) {
        usage += task->usage(now);
    }
    return usage;
}

}  // namespace pmusim::process
