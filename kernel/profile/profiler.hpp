#pragma once

#include "kernel/common/event_attributes.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/profile/followed_code.hpp"
#include "kernel/profile/skid_histogram.hpp"

namespace pmusim {

/// Sets the true profile of the perf tool's recording beside the sampled one. It takes no simulated time, and
/// does nothing until begin().
class Profiler {
public:
    struct Subject {
        EventAttributes attributes;
        /// What a hardware event stands for.
        EventSet meaning = 0;
    };

    Profiler(const std::vector<KernelSymbol>& routines, std::span<Processor* const> processors);

    FollowedCode& code() { return code_; }

    /// Before any program runs. The subjects are in the order of record::EventId::index.
    void begin(const std::vector<Subject>& subjects);
    /// Whether the tool's events are enabled on this CPU, on a counter or not.
    void set_enabled(Processor& cpu, bool enabled);
    void occurred(Processor& cpu, SoftwareEvent what, const Interrupted& where);
    /// The sample has found room in its ring buffer.
    void sampled(Processor& cpu, const record::Sample& sample, const std::optional<Overflow>& overflow);

    /// After the run.
    std::vector<EventProfile> profiles(const Clock& cpu_clock) const;

private:
    struct Tally {
        EventAttributes attributes;
        /// What the cores do not count themselves; the functions' names are not filled in.
        std::map<FunctionId, FunctionShare> shares;
        SkidHistogram skid;
    };

    struct CpuState {
        Instrumentation& probe;
        /// While the events are enabled, the core's idle cycles up to then.
        std::optional<u64> idle_before;
    };

    FunctionPlace place_of(unsigned cpu, u64 pc, Level level);
    u64 counted_by_cores(std::size_t index, FunctionId function, const Clock& cpu_clock) const;
    EventProfile profile(std::size_t index, const Clock& cpu_clock) const;

    FollowedCode code_;
    std::vector<CpuState> cpus_;
    std::vector<Tally> tallies_;
    u64 idle_cycles_ = 0;
};

}  // namespace pmusim
