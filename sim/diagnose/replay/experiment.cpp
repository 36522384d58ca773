#include "sim/diagnose/replay/experiment.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/translation.hpp"
#include "interrupts/gic_registers.hpp"
#include "sim/config/causes.hpp"
#include "sim/config/event_names.hpp"

namespace pmusim::diagnose {
namespace {

/// These are the values that a recipe can name in braces.
using Values = std::map<std::string, std::string>;

/// A run is shortened to about this many interrupts, which take the host a tenth of a second.
constexpr double most_interrupts = 20'000;

u64 whole(double value) {
    return std::llround(std::clamp(value, 1.0, static_cast<double>(low_mask(31))));
}

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

std::string list_text(const std::vector<u32>& lines) {
    return fmt::format("[{}]", fmt::join(lines, ","));
}

void add_lines(const BoardDescription& board, Values& values) {
    const BoardDescription::PmuWiring& wiring = board.pmu;
    std::vector<u32> real = wiring.direct_lines.empty() ? wiring.cti_lines : wiring.direct_lines;
    real.erase(std::unique(real.begin(), real.end()), real.end());
    const auto moved = [&](int distance) {
        std::vector<u32> lines = real;
        std::ranges::for_each(lines, [&](u32& line) { line += distance; });
        return list_text(lines);
    };
    values["lines_above"] = moved(static_cast<int>(real.size()));
    values["lines_below"] = moved(-static_cast<int>(real.size()));
    if (board.controller.kind != Platform::Controller::Kind::gic || board.cpus == 1) {
        return;
    }
    if (real.size() != board.cpus) {
        real.resize(board.cpus);
        std::iota(real.begin(), real.end(), gic::first_spi + board.gic.shared_interrupts - board.cpus);
    }
    values["own_lines"] = list_text(real);
    values["one_line"] = list_text({wiring.is_shared ? wiring.direct_lines.front() : real.front()});
    std::ranges::rotate(real, real.begin() + 1);
    values["swapped_lines"] = list_text(real);
}

std::optional<u64> rate_limit(const Observations& observations, const Finding& finding, const Trial& trial) {
    if (finding.rate_limit) {
        return finding.rate_limit;
    }
    if (const auto found = observations.sysctls.find("perf_event_max_sample_rate");
        found != observations.sysctls.end()) {
        return found->second;
    }
    return trial.figures.contains(Figure::frequency)
               ? std::optional(whole(trial.figures.at(Figure::frequency)))
               : std::nullopt;
}

/// Returns how many samples a second the trial asks of one busy CPU.
double asked_rate(const Trial& trial, const Machine& machine) {
    if (trial.period == 0) {
        return static_cast<double>(trial.frequency != 0 ? trial.frequency : machine.tool.frequency);
    }
    const double hz = trial.events.front() == "cpu-clock" ? nanoseconds_per_second
                                                          : static_cast<double>(machine.board.cpu_hz);
    return trial.samples_per_second.value_or(hz / static_cast<double>(trial.period));
}

/// The reader wakes at half a ring, and the ring keeps the other half of what comes during its delay. So the
/// lost share gives the delay. The ring is a small one, so that a short run fills it many times.
void add_ring(const Trial& trial, const Machine& machine, Values& values) {
    constexpr double bytes_per_sample = 40;
    constexpr double least_fills = 8;
    constexpr double most_pages = 8;
    constexpr double microseconds_per_second = 1e6;
    constexpr double least_kept = 1e-3;
    if (!trial.figures.contains(Figure::lost_share)) {
        return;
    }
    const double kept_pages = trial.figures.at(Figure::samples) * bytes_per_sample / page_size;
    const u64 pages = std::bit_floor(whole(std::min(kept_pages / least_fills, most_pages)));
    const double capacity = static_cast<double>(pages * page_size) / bytes_per_sample;
    const double kept = std::max(least_kept, 1 - trial.figures.at(Figure::lost_share));
    const double delay =
        (capacity / kept - capacity / 2) / asked_rate(trial, machine) * microseconds_per_second;
    values["ring_pages"] = std::to_string(pages);
    values["reader_delay"] = std::to_string(whole(delay));
    values["longer_delay"] = std::to_string(whole(delay * 3 / 2));
    values["shorter_delay"] = std::to_string(whole(delay * 3 / 4));
}

Values values_for(const Machine& machine, const Trial& trial, const Observations& observations,
                  const Finding* finding) {
    constexpr double hz_per_mhz = 1e6;
    Values values;
    add_lines(machine.board, values);
    add_ring(trial, machine, values);
    if (const std::optional<u64> limit =
            finding != nullptr ? rate_limit(observations, *finding, trial) : std::nullopt) {
        // The kernel allows the interrupt a quarter of the time, and adds a quarter to its average duration.
        constexpr double handler_share = 0.2;
        values["rate_limit"] = std::to_string(*limit);
        values["handler_cycles"] =
            std::to_string(whole(handler_share * static_cast<double>(machine.board.cpu_hz) /
                                 static_cast<double>(std::max<u64>(*limit, 1))));
    }
    if (trial.figures.contains(Figure::samples)) {
        values["delivered_rate"] = std::to_string(
            whole(trial.figures.at(Figure::samples) / trial.seconds / std::max(1.0, trial.busy_cpus)));
    }
    if (trial.figures.contains(Figure::cycles)) {
        const double cycles =
            trial.figures.at(Figure::cycles) + static_cast<double>(bit(32)) * trial.busy_cpus;
        values["unwrapped_mhz"] =
            std::to_string(whole(cycles / trial.seconds / trial.busy_cpus / hz_per_mhz));
    }
    if (const auto found = observations.sysctls.find("perf_event_paranoid");
        found != observations.sysctls.end()) {
        values["paranoid"] = std::to_string(found->second);
    }
    return values;
}

/// Returns the words with their values filled in, or nothing if one of those is not known.
std::optional<Words> filled_in(Words words, const Values& values) {
    for (std::string& word : words) {
        for (const auto& [name, value] : values) {
            boost::replace_all(word, "{" + name + "}", value);
        }
        if (word.find('{') != std::string::npos) {
            return std::nullopt;
        }
    }
    return words;
}

/// Adds the assignments to the machine's, and leaves out those that change nothing or that a later one
/// undoes.
/// Those in `kept` stay even so, because a saved board must have its fault under any kernel.
MachineChoice with_settings(const Machine& machine, const Words& assignments, const Words& kept = {}) {
    MachineChoice choice = machine.choice;
    for (const std::string& assignment : assignments) {
        const std::string key = assignment.substr(0, assignment.find('=') + 1);
        const auto replaced =
            std::erase_if(choice.overrides, [&](const std::string& each) { return each.starts_with(key); });
        const bool is_kept = assignment.starts_with("kernel.") && std::ranges::count(kept, assignment) > 0;
        if (replaced > 0 || is_kept || !setting_holds(assignment, machine.settings)) {
            choice.overrides.push_back(assignment);
        }
    }
    return choice;
}

/// Returns the assignments that switch off the machine's faults for which the diagnosis has no finding.
Words against_unseen_faults(const Machine& machine, const Diagnosis& diagnosis) {
    Words assignments;
    for (const Cause* fault : faults_of(machine)) {
        if (std::ranges::count(diagnosis.findings, fault->id, &Finding::id) == 0) {
            append(assignments, settings_against(*fault, machine));
        }
    }
    return assignments;
}

/// Writes the command lines that imitate a trial on a machine.
class CommandWriter {
public:
    CommandWriter(const Recipe& recipe, const Machine& machine, const Trial& trial)
        : recipe_(recipe), machine_(machine), trial_(trial) {}

    /// Returns for how long the program runs.
    double seconds() const {
        // A shorter run would have too few ticks for throttling, rotation or frequency mode to show.
        constexpr double usual_least = 0.25;
        // At a rate that only a storm of interrupts could meet, even that is too dear.
        constexpr double storm_rate = 200'000;
        constexpr double least_in_storm = 0.08;
        constexpr double shortest = 1e-4;
        const double samples =
            trial_.counts ? 0 : asked_rate(trial_, machine_) * static_cast<double>(trial_.events.size());
        const double interrupts = (samples + machine_.kernel.tick.hz) * std::max(1U, threads());
        const double least_seconds = samples > storm_rate ? least_in_storm : usual_least;
        return std::max(shortest,
                        std::min(trial_.seconds, std::max(least_seconds, most_interrupts / interrupts)));
    }

    /// Returns the factor from a run's totals to the trial's.
    double scale() const {
        const bool has_fewer_cpus = !trial_.is_system_wide && trial_.busy_cpus > machine_.board.cpus;
        return trial_.seconds / seconds() * (has_fewer_cpus ? trial_.busy_cpus / machine_.board.cpus : 1);
    }

    Words command(const MachineChoice& choice, const Words& options, bool has_one_event) const {
        Words words = {trial_.counts ? "stat" : "record"};
        append(words, options_of(choice));
        append(words, {"-e", fmt::format("{}", fmt::join(events(has_one_event), ","))});
        append(words, trial_.counts ? Words{} : rate());
        if (trial_.is_system_wide) {
            words.emplace_back("-a");
        } else if (cpu() != 0) {
            append(words, {"-C", std::to_string(cpu())});
        }
        append(words, options);
        append(words, program());
        return words;
    }

private:
    unsigned cpu() const { return std::min(trial_.cpu.value_or(0), machine_.board.cpus - 1); }

    /// A program starts on CPU 0, so to keep another CPU busy takes a thread for each CPU up to that one.
    unsigned threads() const {
        if (recipe_.all_cpus_busy && !trial_.counts && !trial_.cpu) {
            return machine_.board.cpus;
        }
        const double busy = std::clamp<double>(std::round(trial_.busy_cpus), 0, machine_.board.cpus);
        return cpu() != 0 ? cpu() + 1 : static_cast<unsigned>(busy);
    }

    /// Returns the event itself if this kernel has it, and otherwise one that also takes an event counter.
    std::string stand_in(const std::string& name) const {
        const std::optional<GenericEvent> event = find_generic_event(name);
        const bool has_it = event && (event->first == EventAttributes::Type::software ||
                                      machine_.kernel.driver.event_map.contains(*event));
        return has_it ? name : "instructions";
    }

    Words events(bool has_one_event) const {
        Words names;
        std::ranges::transform(trial_.events, std::back_inserter(names),
                               [&](const std::string& name) { return stand_in(name); });
        if (!trial_.counts && !recipe_.event.empty()) {
            names.front() = recipe_.event;
        }
        // A trial that counts has its clock first.
        names.resize(has_one_event ? std::min<std::size_t>(names.size(), trial_.counts ? 2 : 1)
                                   : names.size());
        return names;
    }

    Words rate() const {
        if (trial_.period == 0) {
            return trial_.frequency == 0
                       ? Words{}
                       : Words{"-F", std::to_string(whole(static_cast<double>(trial_.frequency)))};
        }
        // A busy loop has about one instruction a cycle, so either can stand in for an event of known rate.
        const bool is_replaced = events(true).front() != trial_.events.front() && trial_.samples_per_second;
        const u64 period =
            is_replaced ? whole(static_cast<double>(machine_.board.cpu_hz) / *trial_.samples_per_second)
                        : std::min(trial_.period, low_mask(62));
        return {"-c", std::to_string(period)};
    }

    Words program() const {
        const std::string time = fmt::format("{:.4f}", seconds());
        const std::string trimmed = time.substr(0, time.find_last_not_of('0') + 1);
        const std::string length = trimmed.ends_with('.') ? trimmed.substr(0, trimmed.size() - 1) : trimmed;
        if (!recipe_.program.empty()) {
            return filled_in(recipe_.program, {{"seconds", length}}).value();
        }
        if (threads() > 1) {
            return {"spinners", length, std::to_string(threads())};
        }
        return {threads() == 0 ? "sleep" : "noploop", length};
    }

    const Recipe& recipe_;
    const Machine& machine_;
    const Trial& trial_;
};

std::optional<Experiment> experiment_with(const Recipe& recipe, const Machine& nearest, const Trial& trial,
                                          const Values& values, Words setup, const std::string& fit) {
    append(setup, recipe.setup);
    append(setup, recipe.with);
    append(setup, fit.empty() ? Words{} : Words{fit});
    const std::optional<Words> assignments = filled_in(setup, values);
    const std::optional<Machine> machine =
        assignments ? try_to_load(with_settings(nearest, *assignments, recipe.with)) : std::nullopt;
    const std::optional<Words> cure = filled_in(recipe.without, values);
    if (!machine || !cure) {
        return std::nullopt;
    }
    const CommandWriter writer(recipe, *machine, trial);
    Experiment experiment{.recipe = &recipe,
                          .machine = machine->choice,
                          .with_fault = writer.command(machine->choice, recipe.options_with, false),
                          .scale = writer.scale(),
                          .seconds = writer.seconds(),
                          .fitted = fit.empty() ? "" : assignments->back()};
    if (!cure->empty() || !recipe.options_without.empty() || recipe.one_event_without) {
        experiment.without_fault =
            writer.command(with_settings(*machine, *cure),
                           recipe.options_without.empty() ? recipe.options_with : recipe.options_without,
                           recipe.one_event_without);
    }
    return experiment;
}

}  // namespace

Words options_of(const MachineChoice& choice) {
    Words words = {"--board", choice.board, "--kernel", choice.kernel};
    for (const std::string& assignment : choice.overrides) {
        append(words, {"--set", assignment});
    }
    return words;
}

std::vector<Experiment> experiments_for(const Recipe& recipe, const Machine& machine, const Trial& trial,
                                        const Observations& observations, const Diagnosis& diagnosis) {
    if (!std::ranges::all_of(recipe.conditions, [&](const std::string& each) {
            return setting_holds(each, machine.settings);
        })) {
        return {};
    }
    const Finding* finding = finding_to_replay(diagnosis);
    Values values = values_for(machine, trial, observations, finding);
    values["real_lines"] =
        boost::replace_all_copy(machine.settings.entries().at("board.pmu.interrupts").text, " ", "");
    const Words mending = against_unseen_faults(machine, diagnosis);
    std::vector<Experiment> experiments;
    const auto add = [&](const Words& setup, const std::string& fit) {
        const std::optional<Experiment> experiment =
            experiment_with(recipe, machine, trial, values, setup, fit);
        if (experiment &&
            std::ranges::count(experiments, experiment->with_fault, &Experiment::with_fault) == 0) {
            experiments.push_back(*experiment);
        }
    };
    // The machine is first tried as it is. The real one may lack its other faults, so the later tries do.
    for (const std::string& fit : recipe.fit.empty() ? Words{""} : recipe.fit) {
        if (experiments.empty()) {
            add({}, fit);
        }
        add(mending, fit);
    }
    return experiments;
}

}  // namespace pmusim::diagnose
