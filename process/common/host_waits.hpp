#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <poll.h>

#include "kernel/common/cpu_services.hpp"

namespace pmusim::process {

struct System;

/// Something that a guest waits for and that a process of the host can bring about.
class HostWatch {
public:
    virtual ~HostWatch() = default;

    virtual bool has_waiters() const { return true; }
    /// What to sleep on until check() may have something to do. The descriptor is -1 if poll cannot tell.
    virtual pollfd poll_request() const { return {-1, 0, 0}; }
    /// Wakes the waiters if the host has changed something. It never waits.
    virtual void check() = 0;

private:
    friend class HostWaits;

    bool is_watched_ = false;
};

/// How guests wait for the host's processes.
///
/// At first simulated time stands still, so that the speed of the host does not show in a result. If the wait
/// goes on, only the waiting task sleeps, and a timer looks at the host on its behalf. While every task
/// sleeps, that timer holds simulated time to the pace of the host's clock.
class HostWaits {
public:
    /// How long simulated time may stand still for a wait.
    enum class Patience : u8 {
        none,
        /// It may for a second.
        brief,
        /// It may for as long as nothing else could happen in the simulation.
        while_alone,
        /// It may for the longer of those two.
        brief_or_while_alone,
    };

    explicit HostWaits(System& system) : system_(system) {}

    /// Waits with simulated time stopped, and returns whether `is_ready` came true. `request` is for sleeping
    /// between two tests.
    bool stand_still(Patience patience, const std::function<bool()>& is_ready,
                     pollfd request = {-1, 0, 0}) const;

    /// The watch is checked from now on, for as long as it has waiters.
    void add(const std::shared_ptr<HostWatch>& watch);
    /// Starts the timer if a watch needs it. That takes simulated time.
    void keep_watching(CpuServices& cpu);

private:
    /// Forgets the watches that have no waiters, and returns the others.
    std::vector<std::shared_ptr<HostWatch>> active_watches();
    void check_watches();

    System& system_;
    std::vector<std::weak_ptr<HostWatch>> watches_;
    bool timer_is_running_ = false;
};

}  // namespace pmusim::process
