#include "sim/output/stat_summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include <fmt/ranges.h>

namespace pmusim {
namespace {

/// These are the headings of `stat -I`, between "time" and "counts". They are in the order of Aggregation.
constexpr std::array<std::string_view, 7> interval_headings = {"",
                                                               " CPU       ",
                                                               " core            cpus",
                                                               " die          cpus",
                                                               " socket cpus",
                                                               " node   cpus",
                                                               "             comm-pid     "};

std::string subject_of(const RunPlan& plan) {
    const std::vector<unsigned>& cpus = plan.measurement.cpus;
    if (cpus.empty()) {
        return fmt::format("{}", fmt::join(plan.command.arguments, " "));
    }
    return cpus.size() == plan.machine.board.cpus ? "system wide"
                                                  : fmt::format("CPU(s) {}", fmt::join(cpus, ","));
}

/// Returns the lines that `perf stat -v` prints as it reads the counters.
std::string verbose_lines(const Measurement& measurement, std::span<const StatRun> runs, bool scales) {
    std::string text;
    for (const StatRun& run : runs) {
        for (std::size_t index = 0; index < run.events.size(); ++index) {
            const EventReading& reading = run.events[index];
            const std::string& name = measurement.events[index].name;
            text += reading.refusal ? fmt::format("failed to read counter {}\n", name)
                                    : fmt::format("{}: {} {} {}\n", name,
                                                  scales ? reading.scaled_count() : reading.raw_count,
                                                  reading.time_enabled, reading.time_running);
        }
    }
    return text;
}

/// Models perf's `print_table`, whose bars have a mark for each 5% by which a run differs from the mean.
std::string table_of_runs(std::span<const StatRun> runs, double mean, int decimals) {
    constexpr int percent_per_mark = 5;
    const std::string indent(fmt::format(" {:17.{}f}", mean, decimals).find_first_not_of(' '), ' ');
    std::string text = indent + "# Table of individual measurements:\n";
    for (const StatRun& run : runs) {
        const double seconds = static_cast<double>(run.elapsed) / nanoseconds_per_second;
        const int percent = seconds > 0 ? static_cast<int>(per_cent * (seconds - mean) / seconds) : 0;
        const int marks = 1 + std::min(std::abs(percent), static_cast<int>(per_cent)) / percent_per_mark;
        text += fmt::format(" {0:17.{1}f} ({2:+.{1}f}) {3}\n", seconds, decimals, seconds - mean,
                            std::string(marks, '#'));
    }
    return text + "\n" + indent + "# Final result:\n";
}

/// Models perf's `print_footer`.
std::string time_lines(const Measurement& measurement, std::span<const StatRun> runs,
                       const StatLayout& layout) {
    constexpr int most_decimals = 9;
    const Mean elapsed = mean_seconds(runs);
    if (runs.size() > 1) {
        // The mean gets two more digits than its error allows.
        const double digits = elapsed.error > 0 ? std::ceil(-std::log10(elapsed.error)) : most_decimals;
        const int decimals = std::min(std::max(static_cast<int>(digits), 0) + 2, most_decimals);
        return (layout.shows_each_run ? table_of_runs(runs, elapsed.value, decimals) : "") +
               fmt::format(" {0:17.{1}f} +- {2:.{1}f} seconds time elapsed{3}\n", elapsed.value, decimals,
                           elapsed.error, spread_text(elapsed.error_percent()));
    }
    std::string text = fmt::format("{:18.9f} seconds time elapsed\n", elapsed.value);
    if (measurement.cpus.empty()) {
        const CommandUsage& usage = runs.front().usage;
        text += fmt::format("\n{:18.9f} seconds user\n{:18.9f} seconds sys\n",
                            static_cast<double>(usage.user) / nanoseconds_per_second,
                            static_cast<double>(usage.system) / nanoseconds_per_second);
    }
    return text;
}

std::string refusal_lines(const Measurement& measurement, const StatRun& run) {
    std::string text;
    for (std::size_t index = 0; index < run.events.size(); ++index) {
        if (const auto& refusal = run.events[index].refusal) {
            text += fmt::format(" {} is not supported: {}\n", measurement.events[index].name, *refusal);
        }
    }
    return text.empty() ? "" : text + "\n";
}

}  // namespace

std::string stat_summary(const RunPlan& plan, std::span<const StatRun> runs, const StatLayout& layout) {
    const Measurement& measurement = plan.measurement;
    const std::vector<EventRequest>& requests = measurement.events;
    std::string truth = layout.truth && layout.is_plain() ? "\n" + truth_table(requests, runs, layout) : "";
    if (measurement.interval && !layout.sums_intervals) {
        return truth;
    }
    std::string text = layout.is_verbose ? verbose_lines(measurement, runs, layout.scales) : "";
    if (!layout.is_plain()) {
        const bool is_labelled = layout.separator && layout.sums_intervals && layout.labels_sums;
        return text + count_lines(requests, runs, layout,
                                  is_labelled ? fmt::format("{:>16}{}", "summary", *layout.separator) : "");
    }
    text += fmt::format("\n Performance counter stats for '{}' {}({}, kernel {}):\n\n", subject_of(plan),
                        runs.size() > 1 ? fmt::format("({} runs) ", runs.size()) : "",
                        plan.machine.choice.board, plan.machine.choice.kernel);
    text += requests.empty() ? "" : count_lines(requests, runs, layout) + "\n";
    return text + time_lines(measurement, runs, layout) + truth + "\n" +
           refusal_lines(measurement, runs.back());
}

std::string stat_summary(const RunPlan& plan, const RunResult& result, const StatLayout& layout) {
    return stat_summary(plan, std::array{StatRun::of(result)}, layout);
}

void IntervalPrinter::receive(Picoseconds /*when*/, const Record& record) {
    constexpr u64 intervals_per_heading = 25;
    const auto* interval = std::get_if<record::Interval>(&record);
    if (interval == nullptr) {
        return;
    }
    StatRun run{.by_target = interval->growth_by_target, .elapsed = interval->length};
    for (const std::optional<PerfReading>& growth : interval->growth) {
        run.events.push_back(growth ? EventReading{*growth} : EventReading{.refusal = ""});
    }
    const std::string time = fmt::format("{}.{:09}", interval->elapsed / nanoseconds_per_second,
                                         interval->elapsed % nanoseconds_per_second);
    const std::string prefix = layout_.json ? fmt::format("\"interval\" : {}, ", time)
                                            : fmt::format("{:>16}{}", time, layout_.separator.value_or(" "));
    std::string text;
    if (layout_.is_plain() && intervals_++ % intervals_per_heading == 0) {
        text = fmt::format("#           time{}             counts unit events\n",
                           interval_headings[static_cast<std::size_t>(layout_.aggregation)]);
    }
    print_(text + count_lines(requests_, {&run, 1}, layout_, prefix));
}

}  // namespace pmusim
