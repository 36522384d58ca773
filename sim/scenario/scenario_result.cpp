#include "sim/scenario/scenario_result.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "sim/config/suggestion.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

bool is_selected(const Json& element, const std::string& step) {
    const std::size_t equals = step.find('=');
    return step == "*" || element.at(step.substr(0, equals)) == step.substr(equals + 1);
}

double sum_at(const Json& value, const std::string& pointer) {
    const std::size_t selector = std::min(pointer.find("/*"), pointer.find('='));
    if (selector == std::string::npos) {
        return value.at(Json::json_pointer(pointer)).get<double>();
    }
    const std::size_t start = std::min(pointer.rfind('/', selector), selector);
    const std::size_t end = std::min(pointer.find('/', start + 1), pointer.size());
    double sum = 0;
    for (const Json& element : value.at(Json::json_pointer(pointer.substr(0, start)))) {
        if (is_selected(element, pointer.substr(start + 1, end - start - 1))) {
            sum += sum_at(element, pointer.substr(end));
        }
    }
    return sum;
}

/// Returns the JSON pointers to every number in a report.
std::vector<std::string> numbers_in(const Json& report) {
    std::vector<std::string> pointers;
    const Json flat = report.flatten();
    for (const auto& item : flat.items()) {
        if (item.value().is_number()) {
            pointers.push_back(item.key());
        }
    }
    return pointers;
}

double sum_of(const Json& report, const std::vector<std::string>& pointers) {
    double sum = 0;
    for (const std::string& pointer : pointers) {
        try {
            sum += sum_at(report, pointer);
        } catch (const Json::exception&) {
            throw Error("a figure refers to '{}'{}, where a run's JSON report has no number", pointer,
                        suggestion(pointer, numbers_in(report)));
        }
    }
    return sum;
}

/// `earlier` maps the name of each earlier figure to its median. If a name recurs, the latest figure counts.
FigureResult evaluate_figure(const Scenario::Figure& figure, std::span<const Json> reports,
                             const std::map<std::string, double>& earlier) {
    FigureResult result;
    for (const Json& report : reports) {
        const double divisor = figure.divided_by * (figure.over.empty() ? 1 : sum_of(report, figure.over)) *
                               (figure.relative_to.empty() ? 1 : earlier.at(figure.relative_to));
        if (divisor == 0) {
            throw Error("the figure '{}' divides by 0", figure.name);
        }
        constexpr double per_cent = 100;
        const double value = (figure.times * sum_of(report, figure.at) + figure.plus) / divisor;
        result.values.push_back(figure.as_error ? per_cent * std::abs(value - 1) : value);
    }
    std::vector<double> sorted = result.values;
    std::ranges::sort(sorted);
    result.median = std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
    result.accepted = figure.accepts(result.median);
    return result;
}

}  // namespace

ScenarioResult evaluate_scenario(const Scenario& scenario, std::span<const Json> reports) {
    ScenarioResult result;
    std::map<std::string, double> earlier;
    for (const Scenario::Run& run : scenario.runs) {
        std::vector<FigureResult>& figures = result.emplace_back();
        for (const Scenario::Figure& figure : run.figures) {
            try {
                figures.push_back(evaluate_figure(figure, reports.first(run.seeds), earlier));
            } catch (const Error& failure) {
                throw Error("{}: {}", figure.place, failure.what());
            }
            earlier[figure.name] = figures.back().median;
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
