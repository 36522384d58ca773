#include "sim/cli/repeated_runs.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "host/log_output.hpp"
#include "host/terminal.hpp"
#include "host/workers.hpp"
#include "sim/output/json_line.hpp"
#include "sim/run/simulation.hpp"

namespace pmusim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PerfReading, raw_count, time_enabled, time_running, true_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetCounts, number, name, readings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommandUsage, user, system)

namespace {

using Json = nlohmann::json;

/// Makes one run in a worker, and returns its result as JSON, which is null if the user interrupted it.
std::string run_once(const RunPlan& plan, const StatLayout& layout) {
    label_log_lines(fmt::format("seed {}", plan.seed));
    std::string intervals;
    IntervalPrinter printer(plan.measurement.events, layout,
                            [&](const std::string& text) { intervals += text; });
    Journal journal;
    journal.subscribe(printer);
    const RunResult result = simulate(plan, journal,
                                      {.poll = [](Picoseconds /*elapsed*/) { return caught_stop_signal(); },
                                       .stop_signal = caught_stop_signal});
    if (result.ending == RunResult::Ending::failed) {
        throw Error("with seed {}: {}", plan.seed, result.failure);
    }
    if (result.ending == RunResult::Ending::interrupted) {
        return json_line(Json());
    }
    Json events = Json::array();
    for (const EventReading& event : result.events) {
        events.push_back(
            {{"reading", static_cast<const PerfReading&>(event)}, {"refusal", event.refusal.value_or("")}});
    }
    return json_line(Json{{"events", events},
                          {"by_target", result.by_target},
                          {"elapsed", result.elapsed},
                          {"usage", result.usage},
                          {"intervals", intervals}});
}

StatRun run_from(const Json& answer) {
    StatRun run{.by_target = answer.at("by_target").get<std::vector<TargetCounts>>(),
                .elapsed = answer.at("elapsed").get<Nanoseconds>(),
                .usage = answer.at("usage").get<CommandUsage>()};
    for (const Json& event : answer.at("events")) {
        const auto refusal = event.at("refusal").get<std::string>();
        run.events.push_back({event.at("reading").get<PerfReading>(),
                              refusal.empty() ? std::nullopt : std::optional(refusal)});
    }
    return run;
}

}  // namespace

std::vector<StatRun> repeat_run(const RunPlan& plan, u64 count, const StatLayout& layout,
                                const IntervalPrinter::Print& print) {
    std::vector<StatRun> runs;
    const auto work = [&](std::size_t number) {
        RunPlan seeded = plan;
        seeded.seed += number;
        return run_once(seeded, layout);
    };
    const auto keep = [&](std::size_t /*number*/, const JobOutcome& outcome) {
        if (!outcome.succeeded) {
            throw Error("{}", outcome.text);
        }
        if (const Json answer = Json::parse(outcome.text); !answer.is_null()) {
            runs.push_back(run_from(answer));
            print(answer.at("intervals").get<std::string>());
        }
    };
    ProgressLine progress;
    const auto should_go_on = [&] {
        if (progress.is_due()) {
            progress.show(fmt::format("pmusim: run {} of {}; Ctrl-C keeps the runs so far", runs.size() + 1,
                                      count + 1));
        }
        return caught_stop_signal() == 0;
    };
    // The runs share the program's files and streams, as they do under perf, so they cannot overlap.
    run_jobs({count, 1, work, keep, should_go_on});
    return runs;
}

}  // namespace pmusim
