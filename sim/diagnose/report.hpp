#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/diagnose/diagnosis.hpp"

namespace pmusim::diagnose {

/// Returns the diagnosis for a terminal. Text from the input is escaped, and cannot start a line of its own.
std::string diagnosis_text(const Observations& observations, const Diagnosis& diagnosis);

nlohmann::ordered_json diagnosis_json(const Observations& observations, const Diagnosis& diagnosis);

/// Returns a line for each kind of evidence that was read, which tells the user what was understood.
std::vector<std::string> evidence_summary(const Observations& observations);

}  // namespace pmusim::diagnose
