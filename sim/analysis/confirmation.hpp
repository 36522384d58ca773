#pragma once

#include "sim/analysis/observed_symptom.hpp"

namespace pmusim {

/// A digest holds the figures of a run that are needed to compare it with a rerun.
struct RunDigest {
    struct Event {
        EventFigures figures;
        /// This has the samples of each ledger entry, indexed by Loss.
        std::vector<double> ledger;
        std::map<std::string, double> profile_errors;
    };

    RunWork work;
    std::vector<Event> events;
    std::vector<ObservedSymptom> symptoms;

    /// Returns null if the run did not show the symptom at all.
    const ObservedSymptom* find_symptom(Symptom symptom) const;
};

RunWork work_of(const RunResult& result);
RunDigest digest_of(const RunPlan& plan, const RunResult& result);

/// Returns whether two runs are comparable. They must have ended in the same way, and the program must have
/// run about the same number of instructions or, if it works until a deadline, for about the same time.
bool is_same_work(const RunWork& one, const RunWork& other);

/// Returns whether the symptom has shrunk to less than half of its share in `after`. The samples may still
/// have been lost in another way.
bool is_resolved(const ObservedSymptom& before, const RunDigest& after);

/// Returns how many more samples or events `after` got than `before`; the result is negative if it got fewer.
/// A change counts only as far as it shows both in the amount and in the fraction of what was expected, so a
/// rerun gains nothing merely by expecting more or less.
double recovered(Measure measure, const EventFigures& before, const EventFigures& after);

/// Compares a rerun with the run that showed `observed`. The caller fills in the text and both `change`
/// fields.
WhatIf evaluate_rerun(const ObservedSymptom& observed, const RunDigest& before, const RunDigest& after);

/// Describes what the rerun showed, in a sentence or two.
std::string what_if_text(const WhatIf& what_if, const ObservedSymptom& observed, const Cause& cause);

}  // namespace pmusim
