#include "sim/output/stat_summary.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "host/text_table.hpp"
#include "sim/config/event_names.hpp"

namespace pmusim {
namespace {

constexpr double nanoseconds_per_millisecond = 1e6;

/// These are the counts of a whole run, or of one interval.
struct Counts {
    const std::vector<EventRequest>& requests;
    const std::vector<EventReading>& readings;
    double seconds = 0;
};

/// A metric is the derived figure that perf prints after the '#'.
struct Metric {
    double value = 0;
    int decimals = 3;
    std::string unit;
};

bool is(const EventAttributes& attributes, std::string_view name) {
    const std::optional<GenericEvent> named = find_generic_event(name);
    // cpu-clock and task-clock each stand in for the other.
    const bool names_a_clock = EventAttributes{named->first, named->second}.is_clock();
    return names_a_clock ? attributes.is_clock() : GenericEvent{attributes.type, attributes.config} == named;
}

/// Models perf's evsel_context. `:uk` differs from no modifier, since it excludes the hypervisor.
bool have_equal_modifiers(const EventAttributes& one, const EventAttributes& other) {
    return one.levels == other.levels && one.exclude_hypervisor == other.exclude_hypervisor;
}

/// Returns the count that perf pairs with the event at `index`: the mean of the events that have this name
/// and the same modifiers, or 0 if none was counted.
double partner_count(const Counts& counts, std::size_t index, std::string_view name) {
    double sum = 0;
    unsigned partners = 0;
    for (std::size_t other = 0; other < counts.readings.size(); ++other) {
        const EventAttributes& attributes = counts.requests[other].attributes;
        if (counts.readings[other].was_counted() &&
            have_equal_modifiers(attributes, counts.requests[index].attributes) && is(attributes, name)) {
            sum += static_cast<double>(counts.readings[other].scaled_count());
            ++partners;
        }
    }
    return partners == 0 ? 0 : sum / partners;
}

Metric rate(double per_second) {
    constexpr double step = 1000;
    constexpr std::array prefixes = {"", "K", "M", "G"};
    std::size_t prefix = 0;
    for (; per_second > step && prefix + 1 < prefixes.size(); ++prefix) {
        per_second /= step;
    }
    return {per_second, 3, fmt::format("{}/sec", prefixes[prefix])};
}

/// Models perf_stat__print_shadow_stats.
std::optional<Metric> metric_of(const Counts& counts, std::size_t index) {
    struct Ratio {
        std::string_view event;
        std::string_view base;
        double factor;
        int decimals;
        std::string_view unit;
    };
    constexpr std::array ratios = {
        Ratio{"cycles", "task-clock", 1, 3, "GHz"},
        Ratio{"instructions", "cycles", 1, 2, "insn per cycle"},
        Ratio{"branch-misses", "branches", per_cent, 2, "% of all branches"},
        Ratio{"cache-misses", "cache-references", per_cent, 3, "% of all cache refs"},
        Ratio{"L1-dcache-load-misses", "L1-dcache-loads", per_cent, 2, "% of all L1-dcache accesses"},
        Ratio{"L1-icache-load-misses", "L1-icache-loads", per_cent, 2, "% of all L1-icache accesses"},
        Ratio{"LLC-load-misses", "LLC-loads", per_cent, 2, "% of all LL-cache accesses"},
        Ratio{"dTLB-load-misses", "dTLB-loads", per_cent, 2, "% of all dTLB cache accesses"},
        Ratio{"iTLB-load-misses", "iTLB-loads", per_cent, 2, "% of all iTLB cache accesses"},
        Ratio{"stalled-cycles-frontend", "cycles", per_cent, 2, "% frontend cycles idle"},
        Ratio{"stalled-cycles-backend", "cycles", per_cent, 2, "% backend cycles idle"}};

    const EventAttributes& attributes = counts.requests[index].attributes;
    const auto count = static_cast<double>(counts.readings[index].scaled_count());
    if (!counts.readings[index].was_counted()) {
        return std::nullopt;
    }
    if (attributes.is_clock()) {
        return Metric{count / nanoseconds_per_second / counts.seconds, 3, "CPUs utilized"};
    }
    for (const Ratio& ratio : ratios) {
        // An event that has a ratio shows no rate, even where its partner is missing.
        if (is(attributes, ratio.event)) {
            const double base = partner_count(counts, index, ratio.base);
            if (base == 0) {
                return std::nullopt;
            }
            return Metric{ratio.factor * count / base, ratio.decimals, std::string(ratio.unit)};
        }
    }
    const double nanoseconds = partner_count(counts, index, "task-clock");
    return nanoseconds > 0 ? std::optional(rate(count / nanoseconds * nanoseconds_per_second)) : std::nullopt;
}

/// Returns the second metric of `instructions`, which perf prints on a line of its own.
std::optional<Metric> stalls_per_instruction(const Counts& counts, std::size_t index) {
    const EventReading& reading = counts.readings[index];
    if (!is(counts.requests[index].attributes, "instructions") || !reading.was_counted()) {
        return std::nullopt;
    }
    const double stalls = std::max(partner_count(counts, index, "stalled-cycles-frontend"),
                                   partner_count(counts, index, "stalled-cycles-backend"));
    if (stalls == 0 || reading.scaled_count() == 0) {
        return std::nullopt;
    }
    return Metric{stalls / static_cast<double>(reading.scaled_count()), 2, "stalled cycles per insn"};
}

/// Formats a count. A clock event's count is given in milliseconds.
std::string amount_text(const EventAttributes& attributes, u64 amount, bool with_commas) {
    const auto spell = [&](u64 number) { return with_commas ? grouped(number) : std::to_string(number); };
    if (!attributes.is_clock()) {
        return spell(amount);
    }
    constexpr u64 hundred = 100;
    const u64 hundredths = std::llround(static_cast<double>(amount) / nanoseconds_per_millisecond * hundred);
    return fmt::format("{}.{:02}", spell(hundredths / hundred), hundredths % hundred);
}

std::string count_text(const EventAttributes& attributes, const EventReading& reading, bool with_commas) {
    if (!reading.was_counted()) {
        return reading.refusal ? "<not supported>" : "<not counted>";
    }
    return amount_text(attributes, reading.scaled_count(), with_commas);
}

double running_percent(const EventReading& reading) {
    return reading.time_running == reading.time_enabled
               ? per_cent
               : per_cent * static_cast<double>(reading.time_running) /
                     static_cast<double>(reading.time_enabled);
}

std::string comment_text(const std::optional<Metric>& metric) {
    return metric ? fmt::format("# {:8.{}f}{}{}", metric->value, metric->decimals,
                                metric->unit.starts_with('%') ? "" : " ", metric->unit)
                  : "";
}

/// `prefix` starts a second line, if the event has one.
std::string plain_line(const Counts& counts, std::size_t index, const std::string& prefix) {
    const EventRequest& request = counts.requests[index];
    const EventReading& reading = counts.readings[index];
    const bool multiplexed = reading.time_running != reading.time_enabled;
    std::string line = fmt::format(
        "{:>18} {:<4} {:<32} {:<35} {}", count_text(request.attributes, reading, true),
        request.attributes.is_clock() ? "msec" : "", request.name, comment_text(metric_of(counts, index)),
        multiplexed ? fmt::format("({:.2f}%)", running_percent(reading)) : "");
    line.erase(line.find_last_not_of(' ') + 1);
    if (const std::optional<Metric> stalls = stalls_per_instruction(counts, index)) {
        line += fmt::format("\n{}{:56} {}", prefix, "", comment_text(stalls));
    }
    return line;
}

std::string separated_line(const Counts& counts, std::size_t index, const std::string& separator) {
    const EventRequest& request = counts.requests[index];
    const EventReading& reading = counts.readings[index];
    const std::optional<Metric> metric = metric_of(counts, index);
    const TextRow fields = {count_text(request.attributes, reading, false),
                            request.attributes.is_clock() ? "msec" : "",
                            request.name,
                            std::to_string(reading.time_running),
                            fmt::format("{:.2f}", running_percent(reading)),
                            metric ? fmt::format("{:.{}f}", metric->value, metric->decimals) : "",
                            metric ? metric->unit.substr(metric->unit.find_first_not_of("% ")) : ""};
    return fmt::format("{}", fmt::join(fields, separator));
}

/// Returns the true count, and the error of perf's count in per cent. Each is empty if it does not exist.
std::pair<std::string, std::string> truth_of(const EventAttributes& attributes, const EventReading& reading,
                                             bool with_commas) {
    if (reading.refusal) {
        return {};
    }
    const std::string truth = amount_text(attributes, reading.true_count, with_commas);
    if (!reading.was_counted() || reading.true_count == 0) {
        return {truth, ""};
    }
    const double error = per_cent * excess_count(reading) / static_cast<double>(reading.true_count);
    return {truth, fmt::format("{:+.2f}", error)};
}

std::string truth_table(const Counts& counts) {
    std::vector<TextRow> rows = {{"perf's count", "true count", "error", "event"}};
    for (std::size_t index = 0; index < counts.readings.size(); ++index) {
        const EventAttributes& attributes = counts.requests[index].attributes;
        const auto [truth, error] = truth_of(attributes, counts.readings[index], true);
        rows.push_back({count_text(attributes, counts.readings[index], true), truth,
                        error.empty() ? "" : error + "%", counts.requests[index].name});
    }
    return text_table(">>><", rows, "   ");
}

std::string event_lines(const Counts& counts, const StatLayout& layout, const std::string& prefix) {
    std::string text;
    for (std::size_t index = 0; index < counts.readings.size(); ++index) {
        text += prefix;
        text += layout.separator ? separated_line(counts, index, *layout.separator)
                                 : plain_line(counts, index, prefix);
        if (layout.separator && layout.truth) {
            const auto [truth, error] =
                truth_of(counts.requests[index].attributes, counts.readings[index], false);
            text += fmt::format("{0}{1}{0}{2}", *layout.separator, truth, error);
        }
        text += "\n";
    }
    return text;
}

std::string subject_of(const RunPlan& plan) {
    const std::vector<unsigned>& cpus = plan.measurement.cpus;
    if (cpus.empty()) {
        return fmt::format("{}", fmt::join(plan.command.arguments, " "));
    }
    return cpus.size() == plan.machine.board.cpus ? "system wide"
                                                  : fmt::format("CPU(s) {}", fmt::join(cpus, ","));
}

}  // namespace

std::string stat_summary(const RunPlan& plan, const RunResult& result, const StatLayout& layout) {
    const Counts counts{plan.measurement.events, result.events, result.seconds()};
    std::string truth = layout.truth && !layout.separator ? "\n" + truth_table(counts) : "";
    if (plan.measurement.interval) {
        return truth;
    }
    if (layout.separator) {
        return event_lines(counts, layout, "");
    }
    std::string reasons;
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        if (const auto& refusal = result.events[index].refusal) {
            reasons += fmt::format(" {} is not supported: {}\n", counts.requests[index].name, *refusal);
        }
    }
    return fmt::format("\n Performance counter stats for '{}' ({}, kernel {}):\n\n{}", subject_of(plan),
                       plan.machine.choice.board, plan.machine.choice.kernel,
                       event_lines(counts, layout, "")) +
           fmt::format("\n{:18.9f} seconds time elapsed\n{}\n{}{}", result.seconds(), truth, reasons,
                       reasons.empty() ? "" : "\n");
}

void IntervalPrinter::receive(Picoseconds /*when*/, const Record& record) {
    constexpr u64 intervals_per_heading = 25;
    const auto* interval = std::get_if<record::Interval>(&record);
    if (interval == nullptr) {
        return;
    }
    std::vector<EventReading> readings;
    readings.reserve(interval->growth.size());
    for (const std::optional<PerfReading>& growth : interval->growth) {
        readings.push_back(growth ? EventReading{*growth} : EventReading{.refusal = ""});
    }
    const Counts counts{requests_, readings, static_cast<double>(interval->length) / nanoseconds_per_second};
    const bool needs_heading = !layout_.separator && intervals_++ % intervals_per_heading == 0;
    const std::string time =
        fmt::format("{:6}.{:09}{}", interval->elapsed / nanoseconds_per_second,
                    interval->elapsed % nanoseconds_per_second, layout_.separator.value_or(" "));
    print_((needs_heading ? "#           time             counts unit events\n" : "") +
           event_lines(counts, layout_, time));
}

}  // namespace pmusim
