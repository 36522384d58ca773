#pragma once

#include <vector>

#include "kernel/common/task_access.hpp"
#include "kernel/perf/perf_event.hpp"
#include "kernel/profile/code_tracker.hpp"

namespace pmusim {

/// Fills in the fields of a sample that its event asks for, and spends the time that they take.
class SampleFiller {
public:
    /// `tasks` may be null if no event asks for call chains, registers, stacks or pages.
    SampleFiller(CpuServices& cpu, PerfEvent& event, CodeTracker& code, const TaskAccess* tasks)
        : cpu_(cpu),
          index_(cpu.processor().index()),
          event_(event),
          attributes_(event.attributes),
          code_(code),
          tasks_(tasks) {}

    /// The sample must have its stamp, PC and level. Models Linux's `perf_prepare_sample`.
    void fill(record::Sample& sample);

private:
    /// Models Linux's `perf_callchain`.
    void add_call_chain(record::Sample& sample, bool has_task);
    /// Returns the user program's callers for the chain, and notes in the sample how far a board's walk gets.
    std::vector<u64> find_callers(record::Sample& sample, std::size_t most);
    /// Returns the true callers, or none if calls are not followed.
    std::vector<u64> true_callers(std::size_t most) const;
    /// Returns the callers without those of `main`, which nobody misses.
    std::span<const u64> up_to_main(std::span<const u64> callers) const;
    /// Models Linux's `perf_output_read`.
    std::vector<CountValue> read_counts(Nanoseconds stamp);
    void add_registers(const record::Sample& sample, SampleExtras& extras, bool has_task) const;
    void add_pages(const record::Sample& sample, SampleExtras& extras) const;
    /// The sample must have all its other fields, as the copy gets the room that they leave.
    void add_stack(record::Sample& sample, SampleExtras& extras);

    CpuServices& cpu_;
    unsigned index_;
    PerfEvent& event_;
    const EventAttributes& attributes_;
    CodeTracker& code_;
    const TaskAccess* tasks_;
};

}  // namespace pmusim
