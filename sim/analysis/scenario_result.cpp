#include "sim/analysis/scenario_result.hpp"

#include <algorithm>
#include <numeric>

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

FigureResult judge_figure(const Scenario::Figure& figure, std::span<const Json> reports) {
    FigureResult result;
    for (const Json& report : reports) {
        try {
            result.values.push_back(report.at(Json::json_pointer(figure.at)).get<double>());
        } catch (const Json::exception&) {
            throw Error("the figure '{}' is at '{}', where a run's JSON report has no number", figure.name,
                        figure.at);
        }
    }
    std::vector<double> sorted = result.values;
    std::ranges::sort(sorted);
    result.median = std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
    result.accepted =
        !figure.accept || (result.median >= figure.accept->first && result.median <= figure.accept->second);
    return result;
}

}  // namespace

ScenarioResult judge_scenario(const Scenario& scenario, std::span<const Json> reports) {
    ScenarioResult result;
    for (const Scenario::Run& run : scenario.runs) {
        std::vector<FigureResult>& figures = result.emplace_back();
        for (const Scenario::Figure& figure : run.figures) {
            figures.push_back(judge_figure(figure, reports.first(run.seeds)));
        }
        reports = reports.subspan(run.seeds);
    }
    return result;
}

bool all_accepted(const ScenarioResult& result) {
    return std::ranges::all_of(
        result, [](const auto& run) { return std::ranges::all_of(run, &FigureResult::accepted); });
}

}  // namespace pmusim
