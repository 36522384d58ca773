#include "kernel/perf/context_truth.hpp"

#include <utility>

#include "kernel/perf/event_driver.hpp"

namespace pmusim {

// A pinned group that has failed is still meant to count, so its true count goes on.
bool ContextTruth::is_meant_to_count(const PerfEvent& event) const {
    return event.enabled && event.group->leader().enabled &&
           event.group->may_run_on(cpu_.processor().index());
}

void ContextTruth::start_time() const {
    report_presence(Basis::time, true);
}

void ContextTruth::stop_time() const {
    report_presence(Basis::time, false);
}

void ContextTruth::start_counts(Profiler& profiler) const {
    context_.for_each_event(
        [&](PerfEvent& event) { event.true_total = event.driver->true_total(cpu_.processor(), event); });
    set_profiler_enabled(profiler, true);
    report_presence(Basis::count, true);
}

void ContextTruth::stop_counts(Profiler& profiler) const {
    update_counts();
    set_profiler_enabled(profiler, false);
    report_presence(Basis::count, false);
}

void ContextTruth::update_counts() const {
    context_.for_each_event([&](PerfEvent& event) {
        if (is_meant_to_count(event)) {
            const u64 total = event.driver->true_total(cpu_.processor(), event);
            event.true_count += total - std::exchange(event.true_total, total);
        }
    });
}

void ContextTruth::report_presence(Basis basis, bool present) const {
    context_.for_each_event([&](PerfEvent& event) {
        const Basis own = event.attributes.frequency != 0 ? Basis::time : Basis::count;
        const bool stands_still = own == Basis::time && event.group->failed;
        if (own == basis) {
            EventTracer(cpu_, event).set_present(present && is_meant_to_count(event) && !stands_still);
        }
    });
}

void ContextTruth::set_profiler_enabled(Profiler& profiler, bool enabled) const {
    bool has_tool_events = false;
    context_.for_each_event([&](const PerfEvent& event) {
        has_tool_events |= is_meant_to_count(event) && event.journal != nullptr;
    });
    if (has_tool_events) {
        profiler.set_enabled(cpu_.processor(), enabled);
    }
}

}  // namespace pmusim
