#include "sim/output/summary.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/config/event_names.hpp"
#include "sim/output/text_table.hpp"

namespace pmusim {
namespace {

constexpr double nanoseconds_per_millisecond = 1e6;
constexpr double percent = 100;

/// What perf prints after the '#'.
struct Metric {
    double value = 0;
    int decimals = 3;
    std::string unit;
};

bool is(const EventAttributes& attributes, std::string_view name) {
    return GenericEvent{attributes.type, attributes.config} == find_generic_event(name);
}

/// The count of the first event of that name, or 0.
double count_of(const RunPlan& plan, const RunResult& result, std::string_view name) {
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        if (is(plan.measurement.events[index].attributes, name) && result.events[index].was_counted()) {
            return static_cast<double>(result.events[index].scaled_count());
        }
    }
    return 0;
}

Metric rate(double per_second) {
    constexpr double step = 1000;
    constexpr std::array prefixes = {"", "K", "M", "G"};
    std::size_t prefix = 0;
    for (; per_second >= step && prefix + 1 < prefixes.size(); ++prefix) {
        per_second /= step;
    }
    return {per_second, 3, fmt::format("{}/sec", prefixes[prefix])};
}

std::optional<Metric> metric_of(const RunPlan& plan, const RunResult& result, std::size_t index) {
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
        Ratio{"branch-misses", "branches", percent, 2, "% of all branches"},
        Ratio{"cache-misses", "cache-references", percent, 3, "% of all cache refs"},
        Ratio{"L1-dcache-load-misses", "L1-dcache-loads", percent, 2, "% of all L1-dcache accesses"},
        Ratio{"stalled-cycles-frontend", "cycles", percent, 2, "% frontend cycles idle"},
        Ratio{"stalled-cycles-backend", "cycles", percent, 2, "% backend cycles idle"}};

    const EventAttributes& attributes = plan.measurement.events[index].attributes;
    const auto count = static_cast<double>(result.events[index].scaled_count());
    if (!result.events[index].was_counted()) {
        return std::nullopt;
    }
    if (attributes.is_clock()) {
        return Metric{count / nanoseconds_per_second / result.seconds(), 3, "CPUs utilized"};
    }
    for (const Ratio& ratio : ratios) {
        if (const double base = count_of(plan, result, ratio.base); is(attributes, ratio.event) && base > 0) {
            return Metric{ratio.factor * count / base, ratio.decimals, std::string(ratio.unit)};
        }
    }
    const double nanoseconds = count_of(plan, result, "task-clock");
    return nanoseconds > 0 ? std::optional(rate(count / nanoseconds * nanoseconds_per_second)) : std::nullopt;
}

std::string count_text(const EventAttributes& attributes, const EventReading& reading, bool with_commas) {
    if (!reading.was_counted()) {
        return reading.refusal ? "<not supported>" : "<not counted>";
    }
    const auto spell = [&](u64 number) { return with_commas ? grouped(number) : std::to_string(number); };
    if (!attributes.is_clock()) {
        return spell(reading.scaled_count());
    }
    const u64 hundredths =
        std::llround(static_cast<double>(reading.scaled_count()) / nanoseconds_per_millisecond * 100);
    return fmt::format("{}.{:02}", spell(hundredths / 100), hundredths % 100);
}

double running_percent(const EventReading& reading) {
    return reading.time_running == reading.time_enabled
               ? percent
               : percent * static_cast<double>(reading.time_running) /
                     static_cast<double>(reading.time_enabled);
}

std::string stat_line(const RunPlan& plan, const RunResult& result, std::size_t index) {
    const EventRequest& request = plan.measurement.events[index];
    const EventReading& reading = result.events[index];
    std::string comment;
    if (const std::optional<Metric> metric = metric_of(plan, result, index)) {
        comment = fmt::format("# {:8.{}f}{}{}", metric->value, metric->decimals,
                              metric->unit.starts_with('%') ? "" : " ", metric->unit);
    }
    const bool multiplexed = reading.time_running != reading.time_enabled;
    std::string line =
        fmt::format("{:>18} {:<4} {:<32} {:<35} {}", count_text(request.attributes, reading, true),
                    request.attributes.is_clock() ? "msec" : "", request.name, comment,
                    multiplexed ? fmt::format("({:.2f}%)", running_percent(reading)) : "");
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

}  // namespace

std::string stat_summary(const RunPlan& plan, const RunResult& result) {
    std::string text = fmt::format("\n Performance counter stats for '{}' ({}, kernel {}):\n\n",
                                   fmt::join(plan.command.arguments, " "), plan.machine.choice.board,
                                   plan.machine.choice.kernel);
    std::string reasons;
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        text += stat_line(plan, result, index);
        if (const auto& refusal = result.events[index].refusal) {
            reasons +=
                fmt::format(" {} is not supported: {}\n", plan.measurement.events[index].name, *refusal);
        }
    }
    return text + fmt::format("\n{:18.9f} seconds time elapsed\n\n{}{}", result.seconds(), reasons,
                              reasons.empty() ? "" : "\n");
}

std::string separated_stat_summary(const RunPlan& plan, const RunResult& result,
                                   const std::string& separator) {
    std::string text;
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        const EventRequest& request = plan.measurement.events[index];
        const EventReading& reading = result.events[index];
        const std::optional<Metric> metric = metric_of(plan, result, index);
        const TextRow fields = {count_text(request.attributes, reading, false),
                                request.attributes.is_clock() ? "msec" : "",
                                request.name,
                                std::to_string(reading.time_running),
                                fmt::format("{:.2f}", running_percent(reading)),
                                metric ? fmt::format("{:.{}f}", metric->value, metric->decimals) : "",
                                metric ? metric->unit.substr(metric->unit.find_first_not_of("% ")) : ""};
        text += fmt::format("{}\n", fmt::join(fields, separator));
    }
    return text;
}

std::string record_summary(const RunPlan& plan, const RunResult& result) {
    std::vector<TextRow> rows = {{"samples", "expected", "event"}};
    for (std::size_t index = 0; index < result.events.size(); ++index) {
        const EventRequest& request = plan.measurement.events[index];
        rows.push_back({grouped(result.records.samples_by_event[index]),
                        grouped(std::llround(expected_samples(request.attributes, result.events[index]))),
                        request.name});
    }
    std::string text =
        fmt::format("\n Recorded '{}' for {:.6f} simulated seconds ({}, kernel {}):\n\n{}\n",
                    fmt::join(plan.command.arguments, " "), result.seconds(), plan.machine.choice.board,
                    plan.machine.choice.kernel, text_table(">><", rows, "   "));
    if (result.records.throttles > 0) {
        text += fmt::format(" The kernel throttled sampling: {} THROTTLE and {} UNTHROTTLE records.\n\n",
                            grouped(result.records.throttles), grouped(result.records.unthrottles));
    }
    if (result.dropped_records > 0) {
        text += fmt::format(" The ring buffer was full for {} records; a larger -m would keep them.\n\n",
                            grouped(result.dropped_records));
    }
    return text;
}

std::string interrupt_summary(const RunResult& result) {
    const std::size_t cpus = result.interrupts.empty() ? 0 : result.interrupts.front().by_cpu.size();
    std::vector<TextRow> rows = {{"IRQ"}};
    for (std::size_t cpu = 0; cpu < cpus; ++cpu) {
        rows[0].push_back(fmt::format("    CPU{}", cpu));
    }
    for (const InterruptCount& count : result.interrupts) {
        if (count.from_pmu || count.missed > 0 || std::ranges::max(count.by_cpu) > 0) {
            TextRow& row = rows.emplace_back(TextRow{fmt::format("{}:", count.line)});
            std::ranges::transform(count.by_cpu, std::back_inserter(row),
                                   [](u64 taken) { return std::to_string(taken); });
            row.push_back(count.missed == 0
                              ? count.name
                              : fmt::format("{} (missed {} deadlines)", count.name, count.missed));
        }
    }
    return text_table(std::string(cpus + 1, '>') + "<", rows, "   ") + "\n";
}

}  // namespace pmusim
