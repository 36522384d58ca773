#include "sim/analysis/refusal.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace pmusim {

std::vector<Finding> findings_of_refusal(const RunPlan& plan, const std::string& failure,
                                         const Rerun& rerun) {
    // The first rerun changes nothing, and so shows whether the failure is the machine's at all.
    std::vector<const Cause*> causes = {nullptr};
    std::vector<Variation> variations(1);
    for (const Symptom symptom :
         {Symptom::not_permitted, Symptom::undeclared_pmu, Symptom::lost_interrupts}) {
        for (const Cause* cause : causes_of(symptom, plan.machine)) {
            if (std::vector<std::string> settings = settings_against(*cause, plan.machine);
                !settings.empty()) {
                causes.push_back(cause);
                variations.push_back({.settings = std::move(settings)});
            }
        }
    }
    const std::vector<RunDigest> runs = causes.size() > 1 ? rerun(variations) : std::vector<RunDigest>{};
    std::vector<Finding> findings;
    for (std::size_t index = 1; index < runs.size() && runs.front().work.failure == failure; ++index) {
        const RunWork& work = runs[index].work;
        if (work.failure == failure) {
            continue;
        }
        WhatIf what_if{
            .rerun = {change_text(plan, variations[index]), work},
            .measure = Measure::event,
            .outcome = work.failure.empty() ? WhatIf::Outcome::confirmed : WhatIf::Outcome::not_recovered};
        what_if.text =
            work.failure.empty()
                ? fmt::format("With {}, perf opened its events and the program ran.", what_if.rerun.change)
                : fmt::format("With {}, perf got past that and met another refusal: {}.",
                              what_if.rerun.change, work.failure);
        const ObservedSymptom observed{.share = 1,
                                       .severity = 1,
                                       .text = "perf gave up before the program began.",
                                       .evidence = {fmt::format("perf said: {}.", failure)}};
        findings.emplace_back(finding_for(*causes[index], observed)).what_if = what_if;
    }
    return findings;
}

}  // namespace pmusim
