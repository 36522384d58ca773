#include "sim/analysis/wording.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "host/text_table.hpp"
#include "sim/analysis/event_notes.hpp"

namespace pmusim {
namespace {

/// Gains hide losses of the same size, so both are reported unless one of them is negligible.
std::string balance_text(const Ledger& ledger, double expected, u64 samples) {
    constexpr double least_share = 0.01;
    const double gained = std::round(ledger.gained());
    const double lost = std::round(expected) - static_cast<double>(samples) + gained;
    if (std::min(gained, lost) < std::max(1.0, least_share * expected)) {
        return "";
    }
    return fmt::format(" That is {} lost and {} gained.", amount_text(lost), amount_text(gained));
}

std::string outcome_text(const RunPlan& plan, const RunResult& result, std::size_t index) {
    const EventRequest& request = plan.measurement.events[index];
    const EventReading& reading = result.events[index];
    if (reading.refusal) {
        return fmt::format("{} is not supported.", request.name);
    }
    if (!request.attributes.samples() && request.attributes.is_clock()) {
        return fmt::format("perf counted {} ns of {}, and {} ns passed.", grouped(reading.scaled_count()),
                           request.name, grouped(reading.true_count));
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
    return fmt::format("perf got {} of {}, where {} should have come{}.{}", counted(samples, "sample"),
                       request.name, expected < few ? fmt::format("{:.1f}", expected) : amount_text(expected),
                       part, balance_text(result.ledgers[index], expected, samples));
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

std::string ending_id(const RunResult& result) {
    constexpr std::array ids = {"exited", "time-limit", "interrupted", "failed"};
    const bool was_killed = result.ending == RunResult::Ending::exited && result.killed_by;
    return was_killed ? "killed" : ids.at(static_cast<std::size_t>(result.ending));
}

std::string ending_text(const RunResult& result) {
    switch (result.ending) {
    case RunResult::Ending::time_limit:
        return fmt::format("The run reached its time limit after {}, before the program had ended. ",
                           duration_text(result.duration));
    case RunResult::Ending::interrupted:
        return fmt::format("The run was interrupted after {}, before the program had ended. ",
                           duration_text(result.duration));
    case RunResult::Ending::failed:
        return fmt::format("The run could not go on after {}: {}. ", duration_text(result.duration),
                           result.failure);
    case RunResult::Ending::exited:
        break;
    }
    if (result.killed_by) {
        return fmt::format("The program was killed by {} after {}. ", *result.killed_by,
                           duration_text(result.duration));
    }
    return result.exit_status == 0 ? ""
                                   : fmt::format("The program exited with status {}. ", result.exit_status);
}

std::string verdict(const RunPlan& plan, const RunResult& result, std::optional<std::size_t> chosen) {
    const std::string ending = ending_text(result);
    if (result.events.empty()) {
        return ending + "No event was open.";
    }
    const auto refused = std::ranges::find_if(
        result.events, [](const EventReading& event) { return event.refusal.has_value(); });
    const bool any_refused = refused != result.events.end();
    std::size_t event = any_refused ? refused - result.events.begin() : 0;
    event = result.findings.empty() ? event : result.findings.front().event;
    event = chosen.value_or(event);

    std::string problems;
    for (const Finding& finding : result.findings) {
        problems += fmt::format(" {}.", finding.title);
    }
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        const std::optional<EventNote> note = note_on_event(plan, result, index);
        problems += note && note->matters ? " " + note->summary : "";
    }
    if (problems.empty() && ending.empty()) {
        if (any_refused && !result.events[event].refusal) {
            problems = " " + outcome_text(plan, result, refused - result.events.begin());
        }
        problems += any_refused ? " Nothing else is wrong." : " Nothing is wrong.";
    }
    return ending + outcome_text(plan, result, event) + problems;
}

}  // namespace pmusim
