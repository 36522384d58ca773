// Holds the sampled profile against the true one.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/analysis/observed_symptom.hpp"
#include "sim/analysis/wording.hpp"

namespace pmusim {
namespace {

/// Chance gives a difference of this much surprise less than once in a million times.
constexpr double beyond_chance = 14;
/// With enough samples any difference is beyond chance, but nobody would act on one below this.
constexpr double least_difference = 0.03;
constexpr std::size_t most_functions_shown = 4;

/// Chernoff's bound: `samples` random draws give `seen` for a share of `truth` with a chance below e^-this.
double surprise(double seen, double truth, double samples) {
    constexpr double margin = 1e-9;
    seen = std::clamp(seen, margin, 1 - margin);
    truth = std::clamp(truth, margin, 1 - margin);
    return samples * (seen * std::log(seen / truth) + (1 - seen) * std::log((1 - seen) / (1 - truth)));
}

/// One function's shares of what can be sampled at all.
struct Shares {
    const Function* function = nullptr;
    double truth = 0;
    double sampled = 0;
    /// What its sampled share owes to samples that overflowed somewhere else.
    double drifted = 0;

    double at_overflow() const { return sampled - drifted; }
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
            const double drifted =
                overflows == 0 ? 0
                               : ratio(share.samples, profile.samples) - ratio(share.overflows, overflows);
            shares.push_back({&share.function, ratio(share.true_count, true_count),
                              profile.sampled_share(share), drifted});
        }
    }
    return shares;
}

/// The time that the kernel ran with interrupts masked, as a part of the time that can be sampled. The
/// sampling timer's own interrupt does not count, as it is over long before the timer is due again.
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
/// somewhere else, so the differences in its profile are drift as far as the masked time can cover them.
void infer_drift(std::vector<Shares>& shares, double masked) {
    double gains = 0;
    for (const Shares& each : shares) {
        gains += std::max(0.0, each.sampled - each.truth);
    }
    for (Shares& each : shares) {
        each.drifted = gains > 0 ? (each.sampled - each.truth) * std::min(1.0, masked / gains) : 0;
    }
}

std::string comparison(const Shares& shares) {
    return fmt::format("{} has {} of the samples and {} of the events", shares.function->name,
                       percent_text(shares.sampled), percent_text(shares.truth));
}

ObservedSymptom sign_at(Symptom symptom, const Shares& worst, std::size_t event, double samples) {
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
               surprise(each.at_overflow(), each.truth, samples) < beyond_chance;
    });
    if (shares.empty()) {
        return {Symptom::aliasing, event};
    }
    std::ranges::stable_sort(shares, std::greater{}, &Shares::aliased);
    shares.resize(std::min(shares.size(), most_functions_shown));
    ObservedSymptom sign = sign_at(Symptom::aliasing, shares.front(), event, samples);
    sign.harmful = true;
    for (const Shares& each : shares) {
        const double spread = std::sqrt(each.truth * (1 - each.truth) / samples);
        sign.evidence.push_back(fmt::format("{}; with {} samples, chance would move it by about {}.",
                                            comparison(each), amount_text(samples), percent_text(spread)));
    }
    return sign;
}

/// The share of the overflows that masked routines had beyond their due. A rate that is a multiple of the
/// tick's can stay in step with it for a while, and that is not the way of the interrupt at fault.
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

ObservedSymptom drift_in(const std::vector<Shares>& shares, const EventProfile& profile, std::size_t event,
                         double samples) {
    const Skid& skid = profile.skid;
    const Shares worst = std::ranges::max(shares, {}, &Shares::drifted);
    ObservedSymptom sign = sign_at(Symptom::skid, worst, event, samples);
    sign.harmful =
        std::min(worst.drifted - in_step_with_kernel(profile), worst.sampled - worst.truth) > harmful_share &&
        surprise(worst.sampled, worst.truth, samples) >= beyond_chance;
    if (!sign.harmful) {
        return {Symptom::skid, event};
    }
    if (skid.samples == 0) {
        sign.evidence.push_back(fmt::format(
            "The timer's interrupt waits while the kernel has interrupts masked. That moved about {} of the "
            "samples to {}.",
            percent_text(worst.drifted), worst.function->name));
        return sign;
    }
    sign.evidence.push_back(fmt::format(
        "{} of {} landed outside the function in which the counter overflowed.",
        amount_text(static_cast<double>(skid.in_another_function)), counted(skid.samples, "sample")));
    sign.evidence.push_back(fmt::format("From overflow to sample took {} cycles on average, and {} at most.",
                                        amount_text(skid.cycles.mean),
                                        amount_text(static_cast<double>(skid.cycles.most))));
    return sign;
}

}  // namespace

std::vector<ObservedSymptom> signs_in_profile(const RunPlan& plan, const RunResult& result,
                                              std::size_t event) {
    const EventProfile& profile = result.profiles[event];
    const EventAttributes& attributes = plan.measurement.events[event].attributes;
    std::vector<Shares> shares = shares_in(profile);
    if (shares.empty() || profile.samples == 0) {
        return {};
    }
    if (attributes.is_clock() && attributes.levels.kernel) {
        infer_drift(shares, masked_share(profile, plan.machine.kernel));
    }
    // The crowd of samples at start-up weighs next to nothing.
    const double samples =
        std::min(static_cast<double>(profile.samples), expected_samples(attributes, result.events[event]));
    return {aliasing_in(shares, event, samples), drift_in(shares, profile, event, samples)};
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
