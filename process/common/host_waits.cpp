#include "process/common/host_waits.hpp"

#include <chrono>

#include "process/tasks/context.hpp"

namespace pmusim::process {
namespace {

using namespace std::chrono_literals;

/// The host is looked at this often, by its clock and by the simulated one.
constexpr std::chrono::milliseconds check_interval = 10ms;
constexpr std::chrono::seconds brief_wait = 1s;

bool run_is_stopping(const System& system) {
    return system.settings.is_stopping && system.settings.is_stopping();
}

}  // namespace

bool HostWaits::stand_still(Patience patience, const std::function<bool()>& is_ready, pollfd request) const {
    const bool is_alone = patience >= Patience::while_alone && system_.tasks.all().size() == 1 &&
                          !system_.time_can_wake_a_task();
    const bool waits = is_alone || patience == Patience::brief || patience == Patience::brief_or_while_alone;
    // A limit on simulated time could never be reached while that stands still.
    const bool is_endless = is_alone && !system_.settings.has_time_limit && !system_.exit_status;
    const auto deadline = std::chrono::steady_clock::now() + brief_wait;
    while (!is_ready()) {
        if (!waits || run_is_stopping(system_) ||
            (!is_endless && std::chrono::steady_clock::now() >= deadline)) {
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
                    [this, token = system_.timer_token](CpuServices& expiring) {
                        check_watches();
                        timer_is_running_ = false;
                        keep_watching(expiring);
                    });
}

void HostWaits::check_watches() {
    const std::vector<std::shared_ptr<HostWatch>> watches = active_watches();
    if (!watches.empty() && system_.scheduler.is_idle() && !run_is_stopping(system_)) {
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
