#include "sim/analysis/wording.hpp"

#include <cmath>

#include <fmt/format.h>

#include "sim/output/text_table.hpp"

namespace pmusim {
namespace {

std::string outcome_text(const RunPlan& plan, const RunResult& result, std::size_t index) {
    const EventRequest& request = plan.measurement.events[index];
    const EventReading& reading = result.events[index];
    if (reading.refusal) {
        return fmt::format("{} is not supported.", request.name);
    }
    if (!request.attributes.samples()) {
        return fmt::format("perf counted {} {}, and {} happened.", grouped(reading.scaled_count()),
                           request.name, grouped(reading.true_count));
    }
    constexpr double few = 10;
    const double expected = expected_samples(request.attributes, reading);
    const u64 samples = result.records.samples_by_event[index];
    const std::string part =
        expected >= 1 ? fmt::format(" ({})", percent_text(static_cast<double>(samples) / expected)) : "";
    return fmt::format("perf got {} of {}, where {} should have come{}.", counted(samples, "sample"),
                       request.name, expected < few ? fmt::format("{:.1f}", expected) : amount_text(expected),
                       part);
}

}  // namespace

std::string duration_text(Picoseconds time) {
    constexpr double step = 1000;
    constexpr std::array units = {"ns", "us", "ms", "s"};
    double value = static_cast<double>(time) / picoseconds_per_nanosecond;
    std::size_t unit = 0;
    for (; std::round(value) >= step && unit + 1 < units.size(); ++unit) {
        value /= step;
    }
    return std::round(value) >= step ? amount_text(value) + " s"
                                     : fmt::format("{:.3g} {}", value, units[unit]);
}

std::string amount_text(double amount) {
    const auto size = static_cast<u64>(std::round(std::abs(amount)));
    return (amount < 0 && size > 0 ? "-" : "") + grouped(size);
}

std::string percent_text(double share) {
    const std::string text = fmt::format("{:.1f}%", share * per_cent);
    return text == "-0.0%" ? text.substr(1) : text;
}

std::string counted(u64 number, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string verdict(const RunPlan& plan, const RunResult& result) {
    if (result.events.empty()) {
        return "No event was open.";
    }
    if (result.findings.empty()) {
        for (std::size_t index = 0; index < result.events.size(); ++index) {
            if (result.events[index].refusal) {
                return outcome_text(plan, result, index) + " Nothing else is wrong.";
            }
        }
        return outcome_text(plan, result, 0) + " Nothing is wrong.";
    }
    std::string text = outcome_text(plan, result, result.findings.front().event);
    for (const Finding& finding : result.findings) {
        text += fmt::format(" {}.", finding.title);
    }
    return text;
}

}  // namespace pmusim
