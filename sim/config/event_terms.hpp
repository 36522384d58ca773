#pragma once

#include <string_view>

#include "kernel/perf/event_request.hpp"
#include "sim/config/pmu_description.hpp"

namespace pmusim {

/// Parses the value of --call-graph: exact[,FRAMES], fp[,FRAMES] or dwarf[,SIZE]. Throws if it is none of
/// them. Models perf's `parse_callchain_record`.
CallGraph parse_call_graph(std::string_view text);

/// Applies a term such as `period=1000` or `long`, and returns true. It returns false for a word that is no
/// term, and so may name an event. Throws at a wrong value. Models perf's `config_term_common`.
bool apply_term(std::string_view term, const PmuDescription& pmu, EventRequest& request);

}  // namespace pmusim
