// Reads the symptoms off the ledgers.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "sim/analysis/sign.hpp"
#include "sim/analysis/wording.hpp"

namespace pmusim {
namespace {

constexpr double storm_load = 0.5;
constexpr double noise_deviations = 10;
constexpr u64 least_recurrences = 3;

/// In samples or in events. A symptom that is in it has left a trace, even if that came to nothing.
using Harms = std::map<Symptom, double>;

bool in_storm(const RunResult& result) {
    return interrupt_load(result) > storm_load;
}

Symptom clock_symptom(const RunResult& result) {
    return result.health.stale_ticks.count > 0 ? Symptom::stale_clock : Symptom::coarse_clock;
}

Symptom miscount_symptom(const Ledger& ledger) {
    constexpr u64 wrap = bit(32);
    const Misreading& worst = ledger.misreadings.worst;
    return worst.true_growth >= wrap && worst.growth >= 0 ? Symptom::lost_wrap : Symptom::miscount;
}

Harms harms_to_samples(const RunResult& result, const Ledger& ledger, bool is_clock) {
    const bool storm = in_storm(result);
    const bool timer_is_late = is_clock && clock_symptom(result) == Symptom::stale_clock;
    const Symptom late = timer_is_late ? Symptom::stale_clock : Symptom::late_interrupts;
    const Symptom throttled =
        result.health.was_misled_into_throttling() ? Symptom::stale_clock : Symptom::throttled;
    const std::initializer_list<std::pair<Loss, Symptom>> losses = {
        {Loss::start_up, Symptom::short_run},
        {Loss::unfinished_period, Symptom::short_run},
        {Loss::throttled, throttled},
        {Loss::multiplexed, Symptom::multiplexed},
        {Loss::pmu_paused, storm ? Symptom::interrupt_storm : Symptom::pmu_paused},
        {Loss::overflow_lost, storm ? Symptom::interrupt_storm : Symptom::lost_overflows},
        {Loss::interrupt_late, storm ? Symptom::interrupt_storm : late},
        {Loss::interrupt_lost, Symptom::lost_interrupts},
        {Loss::miscounted, miscount_symptom(ledger)},
        {Loss::ring_full, Symptom::ring_full},
        {Loss::cpu_idle, Symptom::idle},
        {Loss::too_few_events, Symptom::rare_event},
        {Loss::excluded_level, Symptom::excluded_level},
        {Loss::clock_error, clock_symptom(result)}};
    const std::initializer_list<std::pair<Bias, Symptom>> biases = {
        {Bias::stale_clock, Symptom::stale_clock},
        {Bias::coarse_clock, Symptom::coarse_clock},
        {Bias::irregular_ticks, Symptom::irregular_ticks},
        {Bias::miscount, Symptom::miscount},
        {Bias::throttling, throttled},
        {Bias::multiplexing, Symptom::multiplexed},
        {Bias::idling, Symptom::idle},
        {Bias::sleeping, Symptom::sleeping},
        {Bias::changing_rate, storm ? Symptom::interrupt_storm : Symptom::changing_rate}};

    Harms harms;
    // What no estimate caused is a fixed period that the kernel did not keep to.
    double clamped = ledger[Loss::period_too_long].samples;
    for (const auto& [loss, symptom] : losses) {
        if (ledger[loss].samples != 0) {
            harms[symptom] += ledger[loss].samples;
        }
    }
    for (const auto& [bias, symptom] : biases) {
        if (ledger[bias].samples != 0) {
            harms[symptom] += ledger[bias].samples;
            clamped -= ledger[bias].samples;
        }
    }
    harms[Symptom::period_limit] = clamped;
    if (ledger[Loss::throttled].samples != 0) {
        harms.try_emplace(Symptom::throttled, 0);
    }
    // A period that is short enough to be throttled is short beside the handler too, and has the one cure.
    for (const Symptom lesser : {Symptom::late_interrupts, Symptom::pmu_paused}) {
        if (harms.contains(lesser) && ledger[Loss::throttled].samples > harms[lesser]) {
            harms.erase(lesser);
        }
    }
    return harms;
}

Harms harms_to_count(const RunResult& result, std::size_t index, const EventAttributes& attributes) {
    const Ledger& ledger = result.ledgers[index];
    const EventReading& reading = result.events[index];
    const double shortfall =
        static_cast<double>(reading.true_count) - static_cast<double>(reading.scaled_count());
    Harms harms;
    if (ledger.misreadings.count > 0) {
        harms[miscount_symptom(ledger)] = static_cast<double>(ledger.miscounted_events);
    }
    if (ledger.unseen_events != 0) {
        harms[Symptom::lost_interrupts] = static_cast<double>(ledger.unseen_events);
    }
    // The other losses are in a sampling event's ledger.
    if (attributes.samples()) {
        return harms;
    }
    if (ledger.waits > 0) {
        // Scaling up a handful of events is bound to be off by a few, and says little of the others.
        const double noise = std::sqrt(static_cast<double>(reading.true_count) + 1) * noise_deviations;
        if (std::abs(shortfall) > noise) {
            harms[Symptom::multiplexed] = shortfall;
        }
    } else if (attributes.is_clock()) {
        harms[clock_symptom(result)] = shortfall;
    } else {
        harms[Symptom::pmu_paused] = static_cast<double>(ledger.paused_events);
    }
    return harms;
}

/// Where no interrupt came at all, that is why the kernel met wraps outside the handler.
Harms with_interrupts_blamed(Harms harms, const RunResult& result) {
    if (result.health.served_no_interrupt() && harms.contains(Symptom::lost_interrupts)) {
        for (const Symptom sequel : {Symptom::miscount, Symptom::lost_wrap, Symptom::lost_overflows}) {
            harms[Symptom::lost_interrupts] += harms[sequel];
            harms.erase(sequel);
        }
    }
    return harms;
}

/// Keeps the worst sign of each symptom.
class WorstSigns {
public:
    void offer(const Sign& sign) {
        const auto [place, is_new] = signs_.emplace(sign.symptom, sign);
        if (!is_new &&
            std::tie(sign.harmful, sign.share) > std::tie(place->second.harmful, place->second.share)) {
            place->second = sign;
        }
    }

    std::vector<Sign> in_order() const {
        std::vector<Sign> signs;
        signs.reserve(signs_.size());
        for (const auto& [symptom, sign] : signs_) {
            signs.push_back(sign);
        }
        std::ranges::stable_sort(signs, std::greater{}, &Sign::share);
        return signs;
    }

private:
    std::map<Symptom, Sign> signs_;
};

std::string count_harm_text(const std::string& name, double events, double share, u64 true_count) {
    return fmt::format("It made the count of {} too {} by {}, where {} happened ({}).", name,
                       events < 0 ? "high" : "low", amount_text(std::abs(events)),
                       amount_text(static_cast<double>(true_count)), percent_text(share));
}

std::string sample_harm_text(const std::string& name, double samples, double share, double expected) {
    if (expected < 1) {
        return fmt::format("The run ended before one whole sample of {} was due.", name);
    }
    const double size = std::abs(samples);
    const std::string amount = std::round(size) == 0 ? fmt::format("{:.1f}", size) : amount_text(size);
    const std::string effect =
        samples < 0 ? fmt::format("added {} to", amount) : fmt::format("cost {} of", amount);
    return fmt::format("It {} the {} samples expected of {} ({}).", effect, amount_text(expected), name,
                       percent_text(share));
}

double most_expected_samples(const RunPlan& plan, const RunResult& result) {
    double most = 0;
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        most =
            std::max(most, expected_samples(plan.measurement.events[index].attributes, result.events[index]));
    }
    return most;
}

void offer_signs_of_event(WorstSigns& signs, const RunPlan& plan, const RunResult& result,
                          std::size_t index) {
    const EventRequest& request = plan.measurement.events[index];
    const EventReading& reading = result.events[index];
    const Ledger& ledger = result.ledgers[index];
    std::set<Symptom> harmful;
    const auto offer = [&](Symptom symptom, double share, std::string text) {
        const bool always_harms =
            (symptom == Symptom::multiplexed && ledger.waits > 0) || symptom == Symptom::interrupt_storm;
        // What it did to the samples is told first, as the count of a sampling event matters less.
        if (!harmful.contains(symptom)) {
            signs.offer({symptom, index, share, always_harms || share > harmful_share, std::move(text)});
        }
        if (share > harmful_share) {
            harmful.insert(symptom);
        }
    };

    const double expected = expected_samples(request.attributes, reading);
    // Part of one sample is no loss to an event that only keeps a busier one company.
    const double least_harm = expected < most_expected_samples(plan, result) ? 1 : 0;
    if (expected > 0) {
        const Harms harms = harms_to_samples(result, ledger, request.attributes.is_clock());
        for (const auto& [symptom, samples] : with_interrupts_blamed(harms, result)) {
            const double share = std::abs(samples) < least_harm ? 0 : std::abs(samples) / expected;
            offer(symptom, share, sample_harm_text(request.name, samples, share, expected));
        }
    }
    const bool samples_are_sound = expected > 0 && harmful.size() == harmful.count(Symptom::pmu_paused);
    for (const auto& [symptom, events] :
         with_interrupts_blamed(harms_to_count(result, index, request.attributes), result)) {
        const double share = std::abs(events) / static_cast<double>(std::max<u64>(reading.true_count, 1));
        offer(symptom, share, count_harm_text(request.name, events, share, reading.true_count));
    }
    if (ledger.waits > 0) {
        offer(Symptom::multiplexed, 0, fmt::format("{} found no counter.", request.name));
    }
    // A profile with holes in it is skewed by the holes.
    if (samples_are_sound && !in_storm(result) && index < result.profiles.size()) {
        for (const Sign& sign : signs_in_profile(result.profiles[index], index, expected)) {
            signs.offer(sign);
        }
    }
}

}  // namespace

double interrupt_load(const RunResult& result) {
    return result.duration == 0 ? 0 : in_seconds(result.health.busiest_cpu().time) / result.seconds();
}

std::vector<Sign> signs_of(const RunPlan& plan, const RunResult& result) {
    WorstSigns worst;
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        offer_signs_of_event(worst, plan, result, index);
    }
    if (result.health.stale_ticks.count > 0 && !result.events.empty()) {
        worst.offer({.symptom = Symptom::stale_clock});
    }
    if (in_storm(result) && !result.events.empty()) {
        const std::string text =
            fmt::format("The PMU's interrupt took {} of a CPU's time.", percent_text(interrupt_load(result)));
        worst.offer({Symptom::interrupt_storm, 0, interrupt_load(result), true, text});
    }
    std::vector<Sign> signs = worst.in_order();
    for (Sign& sign : signs) {
        if (sign.harmful) {
            add_evidence(sign, plan, result);
            sign.recurs = sign.symptom == Symptom::miscount &&
                          result.ledgers[sign.event][Bias::miscount].estimates.count >= least_recurrences;
        }
    }
    return signs;
}

Finding finding_for(const Cause& cause, const Sign& sign) {
    return {.id = cause.id,
            .title = cause.title,
            .text = fmt::format("{}. {}", cause.title, sign.text),
            .mechanism = cause.mechanism,
            .evidence = sign.evidence,
            .advice = cause.advice,
            .event = sign.event,
            .share = sign.share,
            .moment = sign.moment == never ? std::nullopt : std::optional(sign.moment)};
}

std::vector<Finding> findings_of(const RunPlan& plan, const RunResult& result) {
    std::vector<Finding> findings;
    for (const Sign& sign : signs_of(plan, result)) {
        if (!sign.harmful) {
            continue;
        }
        const Cause& cause = *causes_of(sign.symptom, plan.machine).front();
        if (std::ranges::count(findings, cause.id, &Finding::id) == 0) {
            findings.push_back(finding_for(cause, sign));
        }
    }
    return findings;
}

}  // namespace pmusim
