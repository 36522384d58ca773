#pragma once

#include <optional>

#include "base/journal.hpp"
#include "kernel/cpu_services.hpp"
#include "kernel/settings.hpp"

namespace pmusim {

/// One CPU's periodic tick: a timer that sets itself again, for the next multiple of the period.
class Tick {
public:
    Tick(const TickSettings& settings, Random random, const Journal& journal, TimerCallback work)
        : settings_(settings), random_(random), journal_(journal), work_(std::move(work)) {}

    /// Does nothing if it is running.
    void start(CpuServices& cpu);
    /// Returns whether it was running.
    bool stop(CpuServices& cpu);

private:
    void arm(CpuServices& cpu, Nanoseconds now);
    void expire(CpuServices& cpu);

    TickSettings settings_;
    Random random_;
    const Journal& journal_;
    TimerCallback work_;
    std::optional<TimerId> timer_;
};

}  // namespace pmusim
