#include "sim/diagnose/replay/replay.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/error.hpp"
#include "host/terminal.hpp"
#include "host/workers.hpp"
#include "sim/analysis/wording.hpp"
#include "sim/diagnose/replay/experiment.hpp"
#include "sim/run/simulation.hpp"

namespace pmusim::diagnose {
namespace {

/// Runs one command line in this process, which is a worker, and returns its figures.
Figures simulate_quietly(const Words& command, double seconds, const std::string& finding,
                         const Planner& plan_of) {
    // Interrupts can starve a program for ever, and a recipe's own program takes up to about a second.
    constexpr double spare_seconds = 1.5;
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    RunPlan plan = plan_of(command);
    plan.max_time =
        static_cast<Picoseconds>((seconds + std::min(seconds, 1.0) * spare_seconds) * picoseconds_per_second);
    try {
        Journal journal;
        return figures_of(plan, simulate(plan, journal, {}), finding);
    } catch (const Error& refusal) {
        return figures_of_refusal(refusal.what());
    }
}

/// This is how an experiment's figures compare with the board's.
struct Comparison {
    Figures with_fault;
    Figures without_fault;
    /// These are the least and the greatest of each figure over the recipe's seeds, with the fault.
    Figures least;
    Figures most;
    /// These are the figures that the recipe compares and the board has, and those of them that differ.
    std::vector<Figure> compared;
    std::vector<Figure> differing;
    /// This is true if the run without the fault is off in a figure that the run with it matches.
    bool needs_fault = false;
    /// This is the worst difference, as a multiple of the tolerance.
    double distance = 0;

    bool matches() const { return !compared.empty() && differing.empty(); }
};

/// Returns by how much two runs of the same machine may differ in a figure.
double noise_of(Figure figure, double value) {
    constexpr double relative = 0.1;
    constexpr double least_share = 0.01;
    switch (label_of(figure).kind) {
    case FigureLabel::Kind::answer:
        return 0.5;
    case FigureLabel::Kind::total:
        return relative * value + 2 * std::sqrt(value + 1);
    case FigureLabel::Kind::share:
        return std::max(least_share, relative * std::min(value, 1 - value));
    default:
        return relative * value + 1;
    }
}

/// A figure matches if it is within the noise of the board's, or if it is within a third and the fault closes
/// three quarters of the gap between the board and the run without the fault. A busy loop is not the board's
/// program, so no more can be asked.
void judge(Comparison& comparison, const Figures& board, const Recipe& recipe) {
    constexpr double gap_left = 0.25;
    constexpr double most_relative_error = 1.0 / 3;
    for (const Figure figure : recipe.compared) {
        if (!board.contains(figure)) {
            continue;
        }
        const double real = std::max(0.0, board.at(figure));
        const auto error_of = [&](const Figures& figures) {
            return figures.contains(figure) ? std::optional(std::abs(figures.at(figure) - real))
                                            : std::nullopt;
        };
        const double noise = noise_of(figure, real);
        const double gap = error_of(comparison.without_fault).value_or(0);
        const double tolerance = std::max(noise, std::min(gap_left * gap, most_relative_error * real));
        const double error =
            comparison.least.contains(figure)
                ? std::abs(std::clamp(real, comparison.least.at(figure), comparison.most.at(figure)) - real)
                : real + 2 * tolerance;
        comparison.compared.push_back(figure);
        if (error > tolerance) {
            comparison.differing.push_back(figure);
        }
        comparison.needs_fault = comparison.needs_fault || (gap > noise / 2 && error < gap / 2);
        comparison.distance = std::max(comparison.distance, error / tolerance);
    }
}

/// Makes the experiments' runs, each command line once.
class Laboratory {
public:
    Laboratory(const Planner& plan_of, std::string finding)
        : plan_of_(plan_of), finding_(std::move(finding)) {}

    Comparison compare(const Experiment& experiment, const Figures& board) {
        std::vector<Words> seeded = {experiment.with_fault};
        for (u64 seed = 2; seed <= experiment.recipe->seeds; ++seed) {
            Words& command = seeded.emplace_back(experiment.with_fault);
            command.insert(command.begin() + 1, {"--seed", std::to_string(seed)});
        }
        std::vector<Words> commands = seeded;
        commands.push_back(experiment.without_fault);
        run(commands, experiment.seconds);

        const auto scaled = [&](const Words& command) {
            Figures figures = figures_[command];
            for (auto& [figure, value] : figures) {
                value *= label_of(figure).kind == FigureLabel::Kind::total ? experiment.scale : 1;
            }
            return figures;
        };
        Comparison comparison{scaled(experiment.with_fault), scaled(experiment.without_fault)};
        comparison.least = comparison.most = comparison.with_fault;
        for (const Words& command : seeded) {
            for (const auto& [figure, value] : scaled(command)) {
                comparison.least[figure] = std::min(comparison.least[figure], value);
                comparison.most[figure] = std::max(comparison.most[figure], value);
            }
        }
        judge(comparison, board, *experiment.recipe);
        return comparison;
    }

private:
    void run(std::vector<Words> commands, double seconds) {
        std::erase_if(commands,
                      [&](const Words& command) { return command.empty() || figures_.contains(command); });
        std::vector<std::function<std::string()>> jobs;
        jobs.reserve(commands.size());
        for (const Words& command : commands) {
            jobs.emplace_back([this, command, seconds] {
                return nlohmann::json(simulate_quietly(command, seconds, finding_, plan_of_)).dump();
            });
        }
        const std::vector<std::string> answers = run_in_workers(jobs, [](std::size_t /*done*/) {
            if (caught_stop_signal() != 0) {
                throw Error("it was interrupted");
            }
        });
        for (std::size_t index = 0; index < commands.size(); ++index) {
            figures_[commands[index]] = nlohmann::json::parse(answers[index]).get<Figures>();
        }
    }

    const Planner& plan_of_;
    std::string finding_;
    std::map<Words, Figures> figures_;
};

bool reproduces(const Experiment& experiment, const Comparison& comparison) {
    return comparison.matches() && (comparison.needs_fault || experiment.without_fault.empty());
}

std::string names_of(const std::vector<Figure>& figures) {
    std::vector<std::string> names;
    names.reserve(figures.size());
    for (const Figure figure : figures) {
        names.push_back(fmt::format("'{}'", label_of(figure).name));
    }
    return names.size() == 1
               ? names.front()
               : fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string outcome_text(const Experiment& experiment, const Comparison& comparison, const Trial& trial,
                         const std::string& finding) {
    const std::string subject = finding.empty() ? "With no fault set" : "With " + finding;
    if (comparison.compared.empty()) {
        return "Not reproduced: the evidence has no figure to compare. The simulated ones show what to look "
               "for.";
    }
    if (!comparison.matches()) {
        return fmt::format(
            "Not reproduced: the figures do not match. {}, the simulator differs from {} in {}. {}", subject,
            trial.source.empty() ? "the evidence" : trial.source, names_of(comparison.differing),
            finding.empty()
                ? "The board's program may be too unlike a busy loop."
                : "The board may have another cause, or its program may be too unlike the one here.");
    }
    if (!reproduces(experiment, comparison)) {
        return fmt::format("Not reproduced: the simulator matches {} about as well without {} as with it.",
                           trial.source, finding);
    }
    if (comparison.compared == std::vector{Figure::has_finding}) {
        return fmt::format(
            "Reproduced in kind only: a built-in program gives the finding {} too, but its size "
            "depends on the program, so no figure is compared.",
            finding);
    }
    return fmt::format("Reproduced. {}, the simulator matches {} in {}{}.", subject, trial.source,
                       names_of(comparison.compared),
                       experiment.without_fault.empty() ? "" : ". Without it, it does not");
}

std::vector<Replay::Figure> figure_rows(const Comparison& comparison, const Figures& board) {
    std::vector<Replay::Figure> rows;
    for (std::size_t index = 0; index < figure_labels.size(); ++index) {
        const auto figure = static_cast<Figure>(index);
        const auto cell = [&](const Figures& figures) {
            return figures.contains(figure) ? figure_text(figure, figures.at(figure)) : "";
        };
        Replay::Figure row{std::string(figure_labels[index].name), cell(board), cell(comparison.with_fault),
                           cell(comparison.without_fault)};
        if (cell(comparison.least) != cell(comparison.most)) {
            row.with_fault += fmt::format(" ({} to {})", cell(comparison.least), cell(comparison.most));
        }
        std::set<std::string> values = {row.board, row.with_fault, row.without_fault};
        values.erase("");
        const bool is_telling = values.size() > 1 && figure != Figure::has_finding &&
                                (!row.board.empty() || comparison.compared.empty());
        if (is_telling || std::ranges::count(comparison.compared, figure) > 0) {
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

/// No word comes from the evidence, so only the brackets of a list need protection from the shell.
std::string command_text(const Words& words) {
    std::string text = "pmusim";
    for (const std::string& word : words) {
        text += fmt::format(fmt::runtime(word.find('[') == std::string::npos ? " {}" : " '{}'"), word);
    }
    return text;
}

/// Returns the sentences that say how the experiment departs from the trial.
Words assumptions_of(const Experiment& experiment, const Trial& trial, std::size_t tried) {
    constexpr double least_scale = 1.01;
    Words notes;
    if (!experiment.fitted.empty() && tried > 1) {
        notes.push_back(fmt::format("{} is fitted: it was the best of {} that were tried.", experiment.fitted,
                                    counted(tried, "machine")));
    }
    if (experiment.recipe->seeds > 1) {
        notes.push_back(
            fmt::format("The fault strikes by chance, so the board is compared with the range of {}.",
                        counted(experiment.recipe->seeds, "seed")));
    }
    if (experiment.scale > least_scale) {
        notes.push_back(fmt::format(
            "The simulated runs are shorter, so their totals are multiplied by {:.3g}.", experiment.scale));
    }
    if (!trial.is_timed && trial.figures.contains(Figure::samples)) {
        notes.emplace_back("The evidence does not say how long the run took, so one second is assumed.");
    }
    if (!experiment.recipe->note.empty()) {
        notes.push_back(experiment.recipe->note);
    }
    return notes;
}

/// Tries the experiments in order until one reproduces the trial, and otherwise reports the nearest.
const Experiment& report_best(std::span<const Experiment> experiments, const Trial& trial,
                              const Planner& plan_of, Replay& replay) {
    Laboratory laboratory(plan_of, replay.finding);
    const Experiment* best = nullptr;
    Comparison nearest;
    std::size_t tried = 0;
    while (tried < experiments.size() && !replay.reproduced && (tried == 0 || !nearest.compared.empty())) {
        const Experiment& experiment = experiments[tried++];
        Comparison comparison = laboratory.compare(experiment, trial.figures);
        replay.reproduced = reproduces(experiment, comparison);
        if (best == nullptr || replay.reproduced || comparison.distance < nearest.distance) {
            best = &experiment;
            nearest = std::move(comparison);
        }
    }
    replay.command = command_text(best->with_fault);
    replay.figures = figure_rows(nearest, trial.figures);
    Words sentences = assumptions_of(*best, trial, tried);
    sentences.insert(sentences.begin(), outcome_text(*best, nearest, trial, replay.finding));
    replay.text = fmt::format("{}", fmt::join(sentences, " "));
    return *best;
}

}  // namespace

ReplayResult replay(const Observations& observations, const Diagnosis& diagnosis, const Planner& plan_of) {
    const Finding* finding = finding_to_replay(diagnosis);
    const std::vector<const Recipe*> recipes = recipes_for(finding);
    const Recipe& first = recipes.empty() ? *recipes_for(nullptr).front() : *recipes.front();
    const Trial trial = trial_for(observations, finding, first);
    const NearestMachine nearest = nearest_machine(observations, trial, first);
    std::vector<Experiment> experiments;
    for (const Recipe* recipe : recipes) {
        if (recipe->cannot.empty()) {
            std::ranges::move(experiments_for(*recipe, nearest.machine, trial, observations, diagnosis),
                              std::back_inserter(experiments));
        }
    }

    Replay result{.finding = finding != nullptr ? finding->id : ""};
    const Experiment* chosen = experiments.empty() ? nullptr : &experiments.front();
    if (chosen == nullptr) {
        result.text =
            fmt::format("Not reproduced: {} cannot be replayed. {}", result.finding,
                        first.cannot.empty()
                            ? "The nearest board has no setting for it, or the evidence lacks a value to set."
                            : first.cannot);
    } else {
        try {
            chosen = &report_best(experiments, trial, plan_of, result);
        } catch (const Error& failure) {
            result.text = fmt::format("Not reproduced: the replay could not be run, as {}.", failure.what());
        }
    }
    const MachineChoice& machine = chosen != nullptr ? chosen->machine : nearest.machine.choice;
    const bool has_fault =
        chosen != nullptr && !(chosen->recipe->with.empty() && chosen->recipe->fit.empty());
    result.options = options_of(machine);
    result.text += fmt::format(" The nearest machine is {} with kernel {}.", machine.board, machine.kernel);
    for (const std::string& note : nearest.notes) {
        result.text += " " + note;
    }
    const bool tree_has_model = observations.tree && !observations.tree->model.empty();
    return {result, board_file(machine, tree_has_model ? observations.tree->model : observations.board_model,
                               has_fault ? result.finding : "")};
}

}  // namespace pmusim::diagnose
