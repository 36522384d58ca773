#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/diagnose/diagnosis.hpp"
#include "sim/diagnose/facts.hpp"

namespace pmusim::diagnose {

/// This is a row of configs/diagnosis.toml, which explains the fields.
struct Rule {
    struct Condition {
        std::string fact;
        std::string relation;
        std::string value;

        bool holds(const Facts& facts) const;
    };

    /// The texts of this finding still have their placeholders.
    Finding finding;
    std::string about;
    std::vector<Condition> conditions;
    std::vector<std::string> explains;
    /// Each of these names a fact, or is empty.
    std::string harm;
    std::string moment;
    std::string cpus;
    std::string rate_limit;

    bool applies_to(const Subject& subject) const;
    Finding finding_for(const Subject& subject) const;
};

const std::vector<Rule>& known_rules();

std::vector<Subject> subjects_of(const Observations& observations);

}  // namespace pmusim::diagnose
