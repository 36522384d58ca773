#include "kernel/process/task.hpp"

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

}  // namespace pmusim::process
