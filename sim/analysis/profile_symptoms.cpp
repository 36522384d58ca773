// This file compares the sampled profile with the true one.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/analysis/observed_symptom.hpp"
#include "sim/analysis/wording.hpp"

namespace pmusim {
namespace {

/// A difference whose Chernoff exponent reaches this arises by chance less than once in a million times.
constexpr double beyond_chance = 14;
/// With enough samples any difference is beyond chance, but nobody would act on one below this.
constexpr double least_difference = 0.03;
constexpr std::size_t most_functions_shown = 4;

/// Returns x in Chernoff's bound: `samples` random draws of a true share `truth` stray as far as `seen` with
/// a probability below e^-x.
double chernoff_exponent(double seen, double truth, double samples) {
    constexpr double margin = 1e-9;
    seen = std::clamp(seen, margin, 1 - margin);
    truth = std::clamp(truth, margin, 1 - margin);
    return samples * (seen * std::log(seen / truth) + (1 - seen) * std::log((1 - seen) / (1 - truth)));
}

/// These are one function's shares of the code that can be sampled at all.
struct Shares {
    const Function* function = nullptr;
    double truth = 0;
    double sampled = 0;
    /// This is the part of the sampled share that skid moved here. It is negative if skid moved samples away.
    double from_skid = 0;

    double at_overflow() const { return sampled - from_skid; }
    double error() const { return std::abs(sampled - truth); }
    double aliased() const { return std::abs(at_overflow() - truth); }
};

/// The PMU's own handler runs just after each overflow, and so is never sampled.
bool can_be_sampled(const FunctionShare& share) {
    return share.function.level == Level::user || share.samples > 0;
}

std::vector<Shares> shares_in(const EventProfile& profile) {
    u64 true_count = 0;
    u64 overflows = 0;
    for (const FunctionShare& share : profile.functions) {
        true_count += can_be_sampled(share) ? share.true_count : 0;
        overflows += can_be_sampled(share) ? share.overflows : 0;
    }
    const auto ratio = [](u64 part, u64 whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<u64>(whole, 1));
    };
    std::vector<Shares> shares;
    for (const FunctionShare& share : profile.functions) {
        if (can_be_sampled(share)) {
            const double from_skid =
                overflows == 0 ? 0
                               : ratio(share.samples, profile.samples) - ratio(share.overflows, overflows);
            shares.push_back({&share.function, ratio(share.true_count, true_count),
                              profile.sampled_share(share), from_skid});
        }
    }
    return shares;
}

/// Returns the time that the kernel ran with interrupts masked, as a fraction of the time that can be
/// sampled. The sampling timer's own interrupt does not count, because it is over long before the timer is
/// due again.
double masked_share(const EventProfile& profile, const KernelSettings& kernel) {
    double masked = 0;
    double whole = 0;
    for (const FunctionShare& share : profile.functions) {
        const auto time = static_cast<double>(share.true_count);
        whole += can_be_sampled(share) ? time : 0;
        const auto* settings =
            std::ranges::find(kernel.routines, share.function.name, &RoutineSettings::symbol);
        const auto routine = static_cast<Routine>(settings - kernel.routines.begin());
        const bool serves_task = routine == Routine::perf_schedule || may_be_interrupted(routine);
        if (share.function.level == Level::kernel && settings != kernel.routines.end() && serves_task) {
            masked += settings->interruptible
                          ? time * static_cast<double>(kernel.irq.masked_percent) / per_cent
                          : time;
        }
    }
    return whole > 0 ? masked / whole : 0;
}

/// A timer has no overflow that would show where it expired. But each expiry in masked code is sampled
/// somewhere else, so the errors in its profile are put down to skid as far as the masked time can account
/// for them.
void infer_skid(std::vector<Shares>& shares, double masked) {
    double gains = 0;
    for (const Shares& each : shares) {
        gains += std::max(0.0, each.sampled - each.truth);
    }
    for (Shares& each : shares) {
        each.from_skid = gains > 0 ? (each.sampled - each.truth) * std::min(1.0, masked / gains) : 0;
    }
}

std::string comparison(const Shares& shares) {
    return fmt::format("{} has {} of the samples and {} of the events", shares.function->name,
                       percent_text(shares.sampled), percent_text(shares.truth));
}

ObservedSymptom symptom_at(Symptom symptom, const Shares& worst, std::size_t event, double samples) {
    return {.symptom = symptom,
            .event = event,
            .measure = Measure::profile,
            .amount = worst.error() * samples,
            .share = worst.error(),
            .severity = worst.error(),
            .text = comparison(worst) + ".",
            .function = worst.function->name};
}

ObservedSymptom aliasing_in(std::vector<Shares> shares, std::size_t event, double samples) {
    std::erase_if(shares, [&](const Shares& each) {
        return each.aliased() < least_difference || each.error() < least_difference ||
               chernoff_exponent(each.at_overflow(), each.truth, samples) < beyond_chance;
    });
    if (shares.empty()) {
        return {Symptom::aliasing, event};
    }
    std::ranges::stable_sort(shares, std::greater{}, &Shares::aliased);
    shares.resize(std::min(shares.size(), most_functions_shown));
    ObservedSymptom observed = symptom_at(Symptom::aliasing, shares.front(), event, samples);
    observed.harmful = true;
    for (const Shares& each : shares) {
        const double spread = std::sqrt(each.truth * (1 - each.truth) / samples);
        observed.evidence.push_back(fmt::format("{}; with {} samples, chance would move it by about {}.",
                                                comparison(each), amount_text(samples),
                                                percent_text(spread)));
    }
    return observed;
}

/// Returns the share of the overflows that masked routines had beyond their true share. A sampling rate that
/// is a multiple of the tick's can stay in step with the tick for a while, and that must not be reported as
/// skid.
double in_step_with_kernel(const EventProfile& profile) {
    double excess = 0;
    for (const FunctionShare& share : profile.functions) {
        if (share.function.level == Level::kernel && share.samples == 0) {
            const double overflowed =
                static_cast<double>(share.overflows) / static_cast<double>(profile.samples);
            excess += std::max(0.0, overflowed - profile.true_share(share));
        }
    }
    return excess;
}

ObservedSymptom skid_in(const std::vector<Shares>& shares, const EventProfile& profile, std::size_t event,
                        double samples) {
    const Skid& skid = profile.skid;
    const Shares worst = std::ranges::max(shares, {}, &Shares::from_skid);
    ObservedSymptom observed = symptom_at(Symptom::skid, worst, event, samples);
    observed.harmful = std::min(worst.from_skid - in_step_with_kernel(profile), worst.sampled - worst.truth) >
                           harmful_share &&
                       chernoff_exponent(worst.sampled, worst.truth, samples) >= beyond_chance;
    if (!observed.harmful) {
        return {Symptom::skid, event};
    }
    if (skid.samples == 0) {
        observed.evidence.push_back(fmt::format(
            "The timer's interrupt waits while the kernel has interrupts masked. That moved about {} of the "
            "samples to {}.",
            percent_text(worst.from_skid), worst.function->name));
        return observed;
    }
    observed.evidence.push_back(fmt::format(
        "{} of {} landed outside the function in which the counter overflowed.",
        amount_text(static_cast<double>(skid.in_another_function)), counted(skid.samples, "sample")));
    observed.evidence.push_back(
        fmt::format("From overflow to sample took {} cycles on average, and {} at most.",
                    amount_text(skid.cycles.mean), amount_text(static_cast<double>(skid.cycles.most))));
    return observed;
}

}  // namespace

std::vector<ObservedSymptom> symptoms_in_profile(const RunPlan& plan, const RunResult& result,
                                                 std::size_t event) {
    const EventProfile& profile = result.profiles[event];
    const EventAttributes& attributes = plan.measurement.events[event].attributes;
    std::vector<Shares> shares = shares_in(profile);
    if (shares.empty() || profile.samples == 0) {
        return {};
    }
    if (attributes.is_clock() && attributes.levels.kernel) {
        infer_skid(shares, masked_share(profile, plan.machine.kernel));
    }
    // The burst of samples at start-up has tiny periods, so it adds next to nothing to the statistical
    // weight.
    const double samples =
        std::min(static_cast<double>(profile.samples), expected_samples(attributes, result.events[event]));
    return {aliasing_in(shares, event, samples), skid_in(shares, profile, event, samples)};
}

std::map<std::string, double> profile_errors(const EventProfile& profile) {
    // This keeps the list to a few hundred functions, however large the program is.
    constexpr double least_error = 0.005;
    std::map<std::string, double> errors;
    for (const Shares& each : shares_in(profile)) {
        if (each.error() >= least_error) {
            errors[each.function->name] = std::max(errors[each.function->name], each.error());
        }
    }
    return errors;
}

}  // namespace pmusim
