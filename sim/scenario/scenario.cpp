#include "sim/scenario/scenario.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>

#include "base/error.hpp"
#include "sim/config/settings_file.hpp"
#include "sim/config/suggestion.hpp"

namespace pmusim {
namespace {

constexpr u64 most_runs = 1000;
constexpr u64 most_seeds = 1000;
/// Each seed of each run counts as one simulation.
constexpr u64 most_simulations = 10'000;

std::string text_or(Settings& settings, const std::string& key, const std::string& fallback) {
    return settings.has(key) ? settings.text(key) : fallback;
}

double number_or(Settings& settings, const std::string& key, double fallback) {
    return settings.has(key) ? settings.number(key) : fallback;
}

/// Reads a value that is either one JSON pointer or a list of them.
std::vector<std::string> read_pointers(Settings& settings, const std::string& key) {
    return settings.has(key) && settings.entries().at(key).is_list ? settings.texts(key)
                                                                   : std::vector{settings.text(key)};
}

/// `earlier` has the names of the figures that come before this one.
Scenario::Figure read_figure(Settings& settings, const std::string& table,
                             const std::vector<std::string>& earlier) {
    constexpr std::array<std::string_view, 5> bases = {"predicted", "fitted", "hypothesis", "illustrative",
                                                       "not reproduced"};
    Scenario::Figure figure{
        .name = settings.text(table + ".name"),
        .at = read_pointers(settings, table + ".at"),
        .times = number_or(settings, table + ".times", 1),
        .plus = number_or(settings, table + ".plus", 0),
        .divided_by = number_or(settings, table + ".divided_by", 1),
        .relative_to = text_or(settings, table + ".relative_to", ""),
        .as_error = settings.has(table + ".as_error") && settings.flag(table + ".as_error"),
        .published = text_or(settings, table + ".published", ""),
        .basis = text_or(settings, table + ".basis", "unstated"),
        .place = settings.place_of(table + ".at")};
    if (figure.divided_by == 0) {
        settings.reject(table + ".divided_by", "nothing can be divided by 0");
    }
    if (!figure.relative_to.empty() && std::ranges::count(earlier, figure.relative_to) == 0) {
        settings.reject(table + ".relative_to",
                        "no earlier figure has that name" + suggestion(figure.relative_to, earlier));
    }
    if (settings.has(table + ".over")) {
        figure.over = read_pointers(settings, table + ".over");
    }
    if (const std::string key = table + ".basis"; settings.has(key)) {
        settings.index_among(key, figure.basis, bases);
    }
    if (const std::string key = table + ".accept"; settings.has(key)) {
        const std::vector<double> range = settings.numbers(key);
        if (range.empty() || range.size() > 2 || range.front() > range.back()) {
            settings.reject(key, "must be [least, most], or [least]");
        }
        figure.accept = {range[0], range.size() == 2 ? range[1] : std::numeric_limits<double>::infinity()};
    }
    return figure;
}

Scenario::Run read_run(Settings& settings, const std::string& table, std::vector<std::string>& figure_names) {
    // A key that a run does not set is taken from the top of the scenario. The first has() marks that key as
    // known.
    const auto key_of = [&](const std::string& name) {
        settings.has(name);
        return settings.has(table + "." + name) ? table + "." + name : name;
    };
    Scenario::Run run{.board = settings.text(key_of("board")),
                      .kernel = settings.text(key_of("kernel")),
                      .note = text_or(settings, table + ".note", ""),
                      .label = text_or(settings, table + ".label", ""),
                      .command = boost::trim_copy(settings.text(key_of("command"))),
                      .program = settings.texts(key_of("program"))};
    for (const std::string& key : {std::string("set"), table + ".set"}) {
        if (settings.has(key)) {
            std::ranges::copy(settings.texts(key), std::back_inserter(run.overrides));
        }
    }
    if (settings.has(key_of("seeds"))) {
        run.seeds = settings.integer(key_of("seeds"), {1, most_seeds});
    }
    for (const std::string& figure : settings.elements(table + ".figures")) {
        run.figures.push_back(read_figure(settings, figure, figure_names));
        figure_names.push_back(run.figures.back().name);
    }
    for (const char* name : {"board", "kernel", "set", "program", "command"}) {
        run.places[name] = settings.place_of(key_of(name));
    }
    return run;
}

}  // namespace

std::optional<double> Scenario::Figure::published_number() const {
    std::string digits = published;
    std::erase_if(digits, [](char letter) { return letter == ',' || letter == '~'; });
    double number = 0;
    const bool is_number =
        std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc();
    return is_number && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string Scenario::Run::title() const {
    return (label.empty() ? command : label) + (note.empty() ? "" : ", " + note);
}

std::vector<std::string> Scenario::Run::arguments() const {
    std::istringstream words(command);
    std::vector<std::string> line(std::istream_iterator<std::string>(words), {});
    line.insert(line.end(), {"--board", board, "--kernel", kernel});
    for (const std::string& assignment : overrides) {
        line.insert(line.end(), {"--set", assignment});
    }
    line.emplace_back("--");
    line.insert(line.end(), program.begin(), program.end());
    return line;
}

Scenario load_scenario(const std::string& name) {
    Layers layers = load_layers("scenario", name);
    Settings& settings = layers.built_in;
    settings.override_with(layers.user);
    settings.set_name(name);
    Scenario scenario{name, settings.text("title"), text_or(settings, "story", ""),
                      text_or(settings, "moral", "")};
    std::vector<std::string> figure_names;
    u64 simulations = 0;
    for (const std::string& run : settings.elements("runs")) {
        simulations += scenario.runs.emplace_back(read_run(settings, run, figure_names)).seeds;
        if (scenario.runs.size() > most_runs || simulations > most_simulations) {
            throw Error(
                "{}: a scenario may have at most {} runs, and {} with each seed counted; make a sweep", name,
                most_runs, most_simulations);
        }
    }
    if (scenario.runs.empty()) {
        throw Error("{}: there is nothing to run; add a [[runs]] table", name);
    }
    settings.reject_unread();
    return scenario;
}

}  // namespace pmusim
