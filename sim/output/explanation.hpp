#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/run.hpp"

namespace pmusim {

/// Returns what `explain` prints: the verdict, each event's ledger, and the findings.
std::string explanation(const RunPlan& plan, const RunResult& result);

/// Returns the numbered findings, each with its mechanism, evidence, rerun and advice.
std::string findings_text(const std::vector<Finding>& findings);

/// Returns a line for each finding, for the summaries of `stat` and `record`.
std::string findings_summary(const RunResult& result);

/// Adds the verdict, the ledgers and the findings to a run's report.
void add_explanation(nlohmann::ordered_json& report, const RunPlan& plan, const RunResult& result);

}  // namespace pmusim
