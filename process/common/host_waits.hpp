#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <poll.h>

#include "kernel/common/cpu_services.hpp"

namespace pmusim::process {

/// Tells HostWaits what the rest of the run is doing.
class RunStatus {
public:
    virtual ~RunStatus() = default;

    /// Returns whether the task that asks is the only one, and no timer or event could interrupt its wait.
    virtual bool only_caller_can_run() const = 0;
    virtual bool all_tasks_sleep() const = 0;
    /// Returns whether the run is to end at some simulated time.
    virtual bool has_deadline() const = 0;
    /// Returns whether the user has asked for the run to end.
    virtual bool is_stopping() const = 0;
    /// Returns the token that a timer holds for as long as it runs on behalf of a guest.
    virtual std::shared_ptr<const void> copy_timer_token() const = 0;
};

/// A HostWatch is a condition that a guest waits for and that a host process can bring about.
class HostWatch {
public:
    virtual ~HostWatch() = default;

    virtual bool has_waiters() const { return true; }
    /// Returns what to poll for until check() may have work to do. The descriptor is -1 if poll cannot detect
    /// the condition.
    virtual pollfd poll_request() const { return {-1, 0, 0}; }
    /// Wakes the waiters if the host has changed something. It never waits.
    virtual void check() = 0;

private:
    friend class HostWaits;

    bool is_watched_ = false;
};

/// Lets guests wait for host processes.
///
/// At first simulated time is stopped, so that the speed of the host does not show in a result. If the wait
/// goes on, only the waiting task sleeps, and a timer polls the host on its behalf. While every task sleeps,
/// that timer holds simulated time to the pace of the host's clock.
class HostWaits {
public:
    /// Says for how long a wait may stop simulated time.
    enum class WaitLimit : u8 {
        none,
        /// The wait lasts at most a second of host time.
        brief,
        /// The wait happens only if nothing else could happen in the simulation. It then has no limit, unless
        /// the run has a deadline, which limits it to a second.
        while_alone,
        /// The wait lasts for the longer of those two.
        brief_or_while_alone,
    };

    explicit HostWaits(const RunStatus& run) : run_(run) {}

    /// Waits with simulated time stopped, and returns whether `is_ready` came true. Between two tests it
    /// sleeps in poll() on `request`.
    bool wait_with_time_stopped(WaitLimit wait_limit, const std::function<bool()>& is_ready,
                                pollfd request = {-1, 0, 0}) const;

    /// The watch is checked from now on, for as long as it has waiters.
    void add(const std::shared_ptr<HostWatch>& watch);
    /// Starts the polling timer if a watch needs it. Starting it takes simulated time.
    void keep_watching(CpuServices& cpu);

private:
    /// Forgets the watches that have no waiters, and returns the others.
    std::vector<std::shared_ptr<HostWatch>> active_watches();
    void check_watches();

    const RunStatus& run_;
    std::vector<std::weak_ptr<HostWatch>> watches_;
    bool timer_is_running_ = false;
};

}  // namespace pmusim::process
