#pragma once

#include <optional>
#include <string>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// A note warns that on this machine one of perf's generic event names counts something other than it
/// promises.
struct EventNote {
    std::string summary;
    /// This is the long form of the summary, with the PMU's event number and the run's figures.
    std::string text;
    /// This is true if the run shows a large difference between what is counted and what the name promises.
    bool matters = false;
};

std::optional<EventNote> note_on_event(const RunPlan& plan, const RunResult& result, std::size_t index);

}  // namespace pmusim
