#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sim/diagnose/recording.hpp"

namespace pmusim {

/// Returns a recorded event's samples in the form that the charts of a run take, or null if it has none to
/// chart.
nlohmann::ordered_json recorded_series(const diagnose::RecordedEvent& event);

}  // namespace pmusim
