#include "sim/boot/boot_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "sim/output/json_report.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array ending_names = {"power-off", "reset", "time-limit", "interrupted", "hang", "failed"};

Json events_of(const EventCounts& counts) {
    Json events = Json::object();
    for (std::size_t event = 0; event < event_count; ++event) {
        events[std::string(event_names[event])] = counts.counts[event];
    }
    return events;
}

}  // namespace

void BootReport::attach(const BoardView& board) {
    line_names_ = board.line_names();
    rises_.resize(line_names_.size());
}

void BootReport::line_changed(Picoseconds /*when*/, std::size_t line, bool level) {
    rises_[line] += level ? 1 : 0;
}

std::string BootReport::json(const BootPlan& plan, const BootResult& result) const {
    Json lines = Json::object();
    for (std::size_t line = 0; line < rises_.size(); ++line) {
        lines[line_names_[line]] = rises_[line];
    }
    EventTotals all;
    Json cpus = Json::array();
    u64 pmu_interrupts = 0;
    for (const EventTotals& totals : result.totals) {
        all.user.add(totals.user);
        all.kernel.add(totals.kernel);
        pmu_interrupts += lines.at(fmt::format("pmu_irq{}", cpus.size())).get<u64>();
        cpus.push_back({{"cycles", totals.sum(set_of(Event::cycles))},
                        {"instructions", totals.sum(set_of(Event::instructions))},
                        {"interrupts", totals.sum(set_of(Event::interrupts))}});
    }
    // pmusim cannot see what a booted kernel's perf measures, so the records, events and findings are empty.
    return json_text({{"format", report_format},
                      {"board", plan.machine.choice.board},
                      {"kernel", nullptr},
                      {"seed", plan.seed},
                      {"exit_status", result.exit_status},
                      {"ending", ending_names.at(static_cast<std::size_t>(result.ending))},
                      {"simulated_seconds", result.seconds()},
                      {"user_instructions", all.user[Event::instructions]},
                      {"kernel_instructions", all.kernel[Event::instructions]},
                      {"pmu_interrupts", pmu_interrupts},
                      {"bus_faults", result.bus_faults},
                      {"records", {{"sample", 0}, {"throttle", 0}, {"unthrottle", 0}, {"lost", 0}}},
                      {"events", Json::array()},
                      {"findings", Json::array()},
                      {"cpus", cpus},
                      {"line_rises", lines},
                      {"user_events", events_of(all.user)},
                      {"kernel_events", events_of(all.kernel)}});
}

}  // namespace pmusim
