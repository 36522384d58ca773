#pragma once

#include "kernel/perf/event_context.hpp"
#include "kernel/profile/profiler.hpp"

namespace pmusim {

/// Keeps the ground truth about the events of a context that this CPU holds: their true counts, the true
/// profile, and whether samples are expected of them. It takes no simulated time, and the kernel decides
/// nothing by it. Linux has no counterpart.
class ContextTruth {
public:
    ContextTruth(CpuServices& cpu, const EventContext& context) : cpu_(cpu), context_(context) {}

    /// These two must be called at the very moments at which the events' enabled time starts and stops
    /// growing.
    void start_time() const;
    void stop_time() const;

    /// These two start and stop the events' true counts and the true profile.
    void start_counts(Profiler& profiler) const;
    void stop_counts(Profiler& profiler) const;
    /// Brings the true counts up to date.
    void update_counts() const;
    /// Starts or stops the true profile, if the context has enabled events of the perf tool.
    void set_profiler_enabled(Profiler& profiler, bool enabled) const;

private:
    /// The number of samples to expect follows from the enabled time in frequency mode, and from the true
    /// count otherwise.
    enum class Basis : u8 { time, count };

    bool is_meant_to_count(const PerfEvent& event) const;
    void report_presence(Basis basis, bool present) const;

    CpuServices& cpu_;
    const EventContext& context_;
};

}  // namespace pmusim
