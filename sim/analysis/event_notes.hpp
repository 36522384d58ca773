#pragma once

#include <optional>
#include <string>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// It says that one of perf's generic names counts something other than it promises on this machine.
struct EventNote {
    std::string summary;
    /// The same with the PMU's event and the run's figures.
    std::string text;
    /// The run shows the two to be far apart.
    bool matters = false;
};

std::optional<EventNote> note_on_event(const RunPlan& plan, const RunResult& result, std::size_t index);

}  // namespace pmusim
