#include "sim/output/summary.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "host/text_table.hpp"

namespace pmusim {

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
    const auto overwrites = [](const EventRequest& event) { return event.attributes.write_backward; };
    if (result.dropped_records > 0 && std::ranges::all_of(plan.measurement.events, overwrites)) {
        text += fmt::format(" Newer records overwrote {}; a larger -m would keep them.\n\n",
                            grouped(result.dropped_records));
    } else if (result.dropped_records > 0) {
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
