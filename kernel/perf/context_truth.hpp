#pragma once

#include "kernel/perf/event_context.hpp"
#include "kernel/profile/profiler.hpp"

namespace pmusim {

/// Keeps the truth about the events of a context that this CPU holds: their true counts, the true profile,
/// and whether samples are expected of them. It takes no simulated time, and the kernel decides nothing by
/// it.
class ContextTruth {
public:
    ContextTruth(CpuServices& cpu, const EventContext& context) : cpu_(cpu), context_(context) {}

    /// For the very moments at which the events' enabled time starts and stops growing.
    void start_time() const;
    void stop_time() const;

    /// The same for their true counts.
    void start_counts(Profiler& profiler) const;
    void stop_counts(Profiler& profiler) const;
    void update_counts() const;

private:
    /// What an event's samples are expected by: its enabled time, or its true count.
    enum class Basis : u8 { time, count };

    bool is_owed_truth(const PerfEvent& event) const;
    void tell_presence(Basis basis, bool present) const;
    void tell_profiler(Profiler& profiler, bool enabled) const;

    CpuServices& cpu_;
    const EventContext& context_;
};

}  // namespace pmusim
