#include <iostream>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "host/exit_status.hpp"
#include "host/log_output.hpp"
#include "host/output_file.hpp"
#include "host/terminal.hpp"
#include "host/text_table.hpp"
#include "host/workers.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/log_option.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/cli/visual_outputs.hpp"
#include "sim/output/json_report.hpp"
#include "sim/run/simulation.hpp"
#include "sim/scenario/scenario_report.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

std::string simulate_quietly(RunPlan plan, u64 seed, std::size_t job, const VisualOutputs::Request& request) {
    // With this spacing, the largest scenario stays below Linux's highest pid_max.
    constexpr u32 ids_per_job = 400;
    first_task.pid = first_task.tid = default_first_pid + job * ids_per_job;
    plan.seed = seed;
    Journal journal;
    VisualOutputs visual_outputs(request, plan, journal);
    const RunHooks hooks{[](Picoseconds /*elapsed*/) { return caught_stop_signal(); },
                         visual_outputs.board_observers()};
    const RunResult result = simulate(plan, journal, hooks);
    if (result.ending == RunResult::Ending::failed) {
        throw Error("{}", result.failure);
    }
    visual_outputs.commit(result);
    return json_text(json_report(plan, result));
}

/// Returns the first of a run's keys that reproduces this failure, so that the message can point to it.
std::string key_to_blame(const Scenario::Run& run, std::string_view failure) {
    Scenario::Run bare = run;
    bare.command = "run";
    const std::vector<std::pair<std::string, std::function<void()>>> trials = {
        {"board", [&] { load_machine({.board = run.board}); }},
        {"kernel", [&] { load_machine({run.board, run.kernel}); }},
        {"set", [&] { load_machine({run.board, run.kernel, run.overrides}); }},
        {"program", [&] { plan_of(bare.arguments()); }}};
    for (const auto& [key, trial] : trials) {
        try {
            trial();
        } catch (const Error& fault) {
            if (fault.what() == failure) {
                return key;
            }
        }
    }
    return "command";
}

RunPlan plan_of_run(const Scenario::Run& run) {
    try {
        return plan_of(run.arguments());
    } catch (const Error& failure) {
        throw Error("{}: {}", run.places.at(key_to_blame(run, failure.what())), failure.what());
    }
}

std::vector<Json> simulate_runs(const Scenario& scenario, const std::vector<RunPlan>& plans,
                                const ScenarioVisualOutputs& visual_outputs) {
    std::vector<std::function<std::string()>> jobs;
    for (std::size_t run = 0; run < plans.size(); ++run) {
        for (u64 seed = 1; seed <= scenario.runs[run].seeds; ++seed) {
            const VisualOutputs::Request request =
                seed == 1 ? visual_outputs.request(run) : VisualOutputs::Request();
            jobs.emplace_back([&plan = plans[run], run, seed, job = jobs.size(), request] {
                label_log_lines(fmt::format("run {} seed {}", run + 1, seed));
                return simulate_quietly(plan, seed, job, request);
            });
        }
    }
    ProgressLine progress;
    const std::vector<std::string> answers = run_in_workers(jobs, [&](std::size_t done) {
        if (caught_stop_signal() != 0) {
            throw Error("interrupted after {} of {} runs", done, jobs.size());
        }
        if (progress.is_due()) {
            progress.show(fmt::format("pmusim: {} of {} runs done", done, jobs.size()));
        }
    });
    std::vector<Json> reports;
    reports.reserve(answers.size());
    for (const std::string& answer : answers) {
        reports.push_back(Json::parse(answer));
    }
    return reports;
}

int scenario(const CommandLine& line) {
    if (line.operands().empty()) {
        if (line.has("html") || line.has("trace") || line.has("vcd")) {
            throw Error("there is no scenario to picture; name one of those that 'pmusim scenario' lists");
        }
        const Subcommand list = list_command();
        Arguments arguments = {"scenarios"};
        if (line.has("json")) {
            arguments.insert(arguments.end(), {"--json", *line.text("json")});
        }
        return list.run(CommandLine(arguments, list.options, false));
    }
    if (line.operands().size() > 1) {
        throw Error("scenario takes one name, and '{}' is a second", line.operands()[1]);
    }
    const Scenario chosen = load_scenario(line.operands().front());
    // All runs are planned first, so that a mistake in any of them is reported before the simulations start.
    std::vector<RunPlan> plans;
    plans.reserve(chosen.runs.size());
    Inputs inputs;
    for (const Scenario::Run& run : chosen.runs) {
        inputs.add(plans.emplace_back(plan_of_run(run)));
    }
    prepare_outputs(line, inputs);
    ScenarioVisualOutputs visual_outputs(line, chosen);
    std::optional<OutputFile> json;
    if (line.has("json")) {
        json.emplace(*line.text("json"));
    }
    const ScenarioResult result = evaluate_scenario(chosen, simulate_runs(chosen, plans, visual_outputs));
    visual_outputs.commit(result);
    if (json) {
        json->append(json_text(scenario_json(chosen, result)));
        finish_output([&] { json->commit(); });
    }
    std::cout << printable(scenario_text(chosen, result));
    return all_accepted(result) ? 0 : out_of_range_status;
}

}  // namespace

Subcommand scenario_command() {
    return {"scenario",
            "replay a historical case beside its published figures",
            "[NAME|FILE] [OPTIONS]",
            "  pmusim scenario                    lists them\n"
            "  pmusim scenario omap4-half-rate\n",
            {{"Output", {{"json", "FILE", "write the figures as JSON"}}},
             visual_output_options(),
             logging_options()},
            false,
            scenario};
}

}  // namespace pmusim
