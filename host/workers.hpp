#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pmusim {

struct JobOutcome {
    bool succeeded = false;
    /// This is what the job returned, or the reason why it failed.
    std::string text;
};

/// Describes jobs that each need a process of their own, as SystemC simulations do.
struct Jobs {
    std::size_t count = 0;
    std::size_t most_at_once = 1;
    /// Does one job, in a worker.
    std::function<std::string(std::size_t)> work;
    /// The parent calls this as each job ends.
    std::function<void(std::size_t, const JobOutcome&)> finished;
    /// The parent calls this after each job, and several times a second. Returning false abandons the
    /// remaining jobs.
    std::function<bool()> should_go_on;
    /// Returns whether two jobs must not run at the same time. The later one then waits.
    std::function<bool(std::size_t, std::size_t)> conflict = [](std::size_t, std::size_t) { return false; };
};

/// Returns how many of the host's cores this process may use, which a batch system may have limited.
std::size_t usable_cores();

/// Runs the jobs in worker processes. No worker outlives the call, or this process.
void run_jobs(const Jobs& jobs);

/// Runs as many jobs at once as there are cores, and returns their results in order. If a job throws, so does
/// this function. `progress` is called with the number of finished jobs.
std::vector<std::string> run_in_workers(const std::vector<std::function<std::string()>>& jobs,
                                        const std::function<void(std::size_t)>& progress);

}  // namespace pmusim
