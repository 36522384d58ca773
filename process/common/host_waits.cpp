#include "process/common/host_waits.hpp"

#include <chrono>
#include <utility>

namespace pmusim::process {
namespace {

using namespace std::chrono_literals;

/// The host is polled at this interval, in both host time and simulated time.
constexpr std::chrono::milliseconds check_interval = 10ms;
constexpr std::chrono::seconds brief_wait = 1s;

}  // namespace

bool HostWaits::wait_with_time_stopped(WaitLimit wait_limit, const std::function<bool()>& is_ready,
                                       pollfd request) const {
    const bool is_alone = wait_limit >= WaitLimit::while_alone && run_.only_caller_can_run();
    const bool waits =
        is_alone || wait_limit == WaitLimit::brief || wait_limit == WaitLimit::brief_or_while_alone;
    // A limit on simulated time could never be reached while simulated time is stopped.
    const bool is_endless = is_alone && !run_.has_deadline();
    const auto deadline = std::chrono::steady_clock::now() + brief_wait;
    while (!is_ready()) {
        if (!waits || run_.is_stopping() || (!is_endless && std::chrono::steady_clock::now() >= deadline)) {
            return false;
        }
        poll(&request, 1, check_interval.count());
    }
    return true;
}

void HostWaits::add(const std::shared_ptr<HostWatch>& watch) {
    if (!std::exchange(watch->is_watched_, true)) {
        watches_.push_back(watch);
    }
}

std::vector<std::shared_ptr<HostWatch>> HostWaits::active_watches() {
    std::vector<std::shared_ptr<HostWatch>> active;
    for (const std::weak_ptr<HostWatch>& entry : watches_) {
        if (const std::shared_ptr<HostWatch> watch = entry.lock()) {
            watch->is_watched_ = watch->has_waiters();
            if (watch->is_watched_) {
                active.push_back(watch);
            }
        }
    }
    watches_.assign(active.begin(), active.end());
    return active;
}

void HostWaits::keep_watching(CpuServices& cpu) {
    if (timer_is_running_ || watches_.empty() || active_watches().empty()) {
        return;
    }
    timer_is_running_ = true;
    cpu.start_timer(cpu.clock() + std::chrono::nanoseconds(check_interval).count(),
                    [this, token = run_.copy_timer_token()](CpuServices& expiring) {
                        check_watches();
                        timer_is_running_ = false;
                        keep_watching(expiring);
                    });
}

void HostWaits::check_watches() {
    const std::vector<std::shared_ptr<HostWatch>> watches = active_watches();
    if (!watches.empty() && run_.all_tasks_sleep() && !run_.is_stopping()) {
        std::vector<pollfd> requests;
        requests.reserve(watches.size());
        for (const std::shared_ptr<HostWatch>& watch : watches) {
            requests.push_back(watch->poll_request());
        }
        poll(requests.data(), requests.size(), check_interval.count());
    }
    for (const std::shared_ptr<HostWatch>& watch : watches) {
        watch->check();
    }
}

}  // namespace pmusim::process
