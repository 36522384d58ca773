#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/config/causes.hpp"

namespace pmusim {

/// A symptom, as one run showed it in the event that had it worst.
struct ObservedSymptom {
    Symptom symptom = Symptom::short_run;
    std::size_t event = 0;
    Measure measure = Measure::samples;
    /// What it cost, in samples or events. It is negative if it added some.
    double amount = 0;
    /// The part of the expected samples, the count or the profile that this is.
    double share = 0;
    /// The share again or, for a malfunction, its part of the samples that would have come without it. A dead
    /// interrupt costs every sample, even where idle CPUs leave few to be had.
    double severity = 0;
    /// Enough for a finding.
    bool harmful = false;
    std::string text;
    std::vector<std::string> evidence;
    /// With Measure::profile, the function whose share is off.
    std::string function;
    /// Of the worst case, or `never` if there is no such thing.
    Picoseconds moment = never;
    Stretch harm;
    /// It comes by chance, and came too often for that to be this run's bad luck.
    bool recurs = false;
};

/// A cause that moved more than this is a finding.
inline constexpr double harmful_share = 0.05;

/// Whether two runs that get about `samples` samples seldom differ by as much as `difference`.
bool exceeds_noise(double difference, double samples);

EventFigures figures_of(const RunPlan& plan, const RunResult& result, std::size_t event);

/// What a sign did to the samples or the count of the event `name`, in a sentence.
std::string harm_text(const ObservedSymptom& sign, const std::string& name, const EventFigures& figures);

/// One for each symptom of which the run has any trace, the worst first.
std::vector<ObservedSymptom> signs_of(const RunPlan& plan, const RunResult& result);

/// What an event's profile shows: aliasing, and samples that land away from their overflow.
std::vector<ObservedSymptom> signs_in_profile(const RunPlan& plan, const RunResult& result,
                                              std::size_t event);

/// By name, how far each function's sampled share is from its true one. Those that are near it are left out.
std::map<std::string, double> profile_errors(const EventProfile& profile);

/// Fills in a sign's evidence and moment.
void add_evidence(ObservedSymptom& sign, const RunPlan& plan, const RunResult& result);

/// The part of its time that the worst CPU spent in the PMU's interrupt.
double interrupt_load(const RunResult& result);

Finding finding_for(const Cause& cause, const ObservedSymptom& sign);

/// What one run can show: each harmful sign, with the likeliest of its causes.
std::vector<Finding> findings_of(const RunPlan& plan, const RunResult& result);

}  // namespace pmusim
