#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pmusim {

struct JobOutcome {
    bool succeeded = false;
    /// What the job returned, or why it failed.
    std::string text;
};

/// Work that needs a process for each job, as SystemC does.
struct Jobs {
    std::size_t count = 0;
    std::size_t most_at_once = 1;
    /// Does one job, in a worker.
    std::function<std::string(std::size_t)> work;
    /// Hears of each job as it ends.
    std::function<void(std::size_t, const JobOutcome&)> finished;
    /// Asked after each job, and several times a second. False abandons the jobs that are left.
    std::function<bool()> should_go_on;
    /// Whether two jobs must not run at the same time. The later one then waits.
    std::function<bool(std::size_t, std::size_t)> conflict = [](std::size_t, std::size_t) { return false; };
};

/// The cores that this process may use, which a batch system may have limited.
std::size_t usable_cores();

/// No worker outlives the call, or this process.
void run_jobs(const Jobs& jobs);

/// Runs as many jobs at once as there are cores, and returns what each returned. If one throws, so does this.
/// `progress` hears how many are done.
std::vector<std::string> run_in_workers(const std::vector<std::function<std::string()>>& jobs,
                                        const std::function<void(std::size_t)>& progress);

}  // namespace pmusim
