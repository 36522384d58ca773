#pragma once

#include <string>

#include "base/log.hpp"
#include "kernel/perf/perf_event.hpp"

namespace pmusim {

/// Returns "event 3", by the id that the event's records carry, or "event 3/17" for an inherited copy of it.
inline std::string name_in_log(const PerfEvent& event) {
    return event.id.stream == event.id.id ? fmt::format("event {}", event.id.id)
                                          : fmt::format("event {}/{}", event.id.id, event.id.stream);
}

}  // namespace pmusim

/// Logs a line of the `perf` subsystem that starts with the event's name. The text of a line that explains
/// missing samples starts with "sample lost" or "samples lost", so that one search finds them all.
#define PMUSIM_LOG_EVENT(processor, event, level, ...) \
    PMUSIM_LOG_ON(processor, perf, level, "{}: {}", ::pmusim::name_in_log(event), ::fmt::format(__VA_ARGS__))
