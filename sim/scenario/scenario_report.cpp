#include "sim/scenario/scenario_report.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/text_table.hpp"
#include "sim/analysis/units.hpp"
#include "sim/output/json_report.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

std::string number_text(double value) {
    constexpr double needs_commas = 100'000;
    constexpr double needs_no_decimals = 20;
    if (value >= needs_no_decimals) {
        return value >= needs_commas ? grouped(std::llround(value)) : std::to_string(std::llround(value));
    }
    constexpr double four_decimals = 1e4;
    return fmt::format("{}", std::round(value * four_decimals) / four_decimals);
}

std::string range_text(const Scenario::Figure& figure) {
    constexpr double too_long_to_spell = 1e7;
    if (!figure.accept) {
        return "";
    }
    const auto [least, most] = *figure.accept;
    if (std::isinf(most)) {
        return "from " + number_text(least);
    }
    if (least >= too_long_to_spell) {
        return fmt::format("within {:.2g}%", per_cent * (most - least) / (most + least));
    }
    return least == most ? number_text(least) : fmt::format("{}-{}", number_text(least), number_text(most));
}

std::string paragraph(const std::string& text) {
    return text.empty() ? text : text + "\n\n";
}

}  // namespace

std::string figure_verdict(const Scenario::Figure& figure, const FigureResult& result) {
    std::string basis = figure.basis == "unstated" ? "no basis stated" : figure.basis;
    if (!figure.accept) {
        return basis;
    }
    if (!result.accepted) {
        return "OUT OF RANGE, " + basis;
    }
    // "ok" claims agreement with the published figure, so it is used only if the accepted range includes that
    // figure.
    const std::optional<double> published = figure.published_number();
    if (figure.basis == "illustrative") {
        return "in range, " + basis;
    }
    return (!published || figure.accepts(*published) ? "ok, " : "in range but not as published, ") + basis;
}

std::string scenario_text(const Scenario& scenario, const ScenarioResult& result) {
    std::vector<TextRow> rows = {{"board", "run", "figure", "published", "simulated", "accepted", ""}};
    bool has_medians = false;
    for (std::size_t index = 0; index < scenario.runs.size(); ++index) {
        const Scenario::Run& run = scenario.runs[index];
        has_medians = has_medians || run.seeds > 1;
        TextRow heading = {run.board, run.title()};
        for (std::size_t place = 0; place < run.figures.size(); ++place) {
            const Scenario::Figure& figure = run.figures[place];
            const FigureResult& outcome = result[index][place];
            rows.push_back({heading[0], heading[1], figure.name, figure.published,
                            number_text(outcome.median) + (run.seeds > 1 ? "*" : " "), range_text(figure),
                            figure_verdict(figure, outcome)});
            heading = {"", ""};
        }
    }
    return fmt::format("{}{}{}{}\n{}{}\n", paragraph(scenario.title), paragraph(scenario.story),
                       text_table("<<<>>><", rows), has_medians ? "* the median over several seeds\n" : "",
                       paragraph(scenario.moral),
                       all_accepted(result) ? "Every figure that has a range is within it."
                                            : "Some figures are out of range.");
}

Json scenario_json(const Scenario& scenario, const ScenarioResult& result) {
    Json runs = Json::array();
    for (std::size_t index = 0; index < scenario.runs.size(); ++index) {
        const Scenario::Run& run = scenario.runs[index];
        Json figures = Json::array();
        for (std::size_t place = 0; place < run.figures.size(); ++place) {
            const Scenario::Figure& figure = run.figures[place];
            const FigureResult& outcome = result[index][place];
            figures.push_back({{"name", figure.name},
                               {"published", figure.published},
                               {"simulated", outcome.median},
                               {"by_seed", outcome.values},
                               {"accept", figure.accept ? Json(*figure.accept) : Json()},
                               {"accepted", outcome.accepted},
                               {"basis", figure.basis}});
        }
        runs.push_back({{"board", run.board},
                        {"kernel", run.kernel},
                        {"command", run.command},
                        {"set", run.overrides},
                        {"program", run.program},
                        {"note", run.note},
                        {"figures", figures}});
    }
    return {{"format", report_format},
            {"scenario", scenario.name},
            {"title", scenario.title},
            {"accepted", all_accepted(result)},
            {"runs", runs}};
}

}  // namespace pmusim
