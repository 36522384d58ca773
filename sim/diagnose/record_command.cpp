#include "sim/diagnose/record_command.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include "host/numbers.hpp"

namespace pmusim::diagnose {
namespace {

struct Option {
    std::string name;
    std::string value;
};

/// Splits the words before the recorded program into options. A long option is taken to have a value whenever
/// a word without a dash follows it, so the result may include some of the program's own options.
std::vector<Option> options_in(std::span<const std::string> words, std::string_view letters_with_value) {
    std::vector<Option> options;
    for (std::size_t index = 0;
         index < words.size() && words[index] != "--" && words[index].starts_with('-');) {
        const std::string& word = words[index++];
        const auto next_word = [&] {
            return index < words.size() && !words[index].starts_with('-') ? words[index++] : "";
        };
        if (word.starts_with("--")) {
            const std::size_t equals = word.find('=');
            options.push_back(
                {word.substr(2, equals - 2), equals == word.npos ? next_word() : word.substr(equals + 1)});
            continue;
        }
        const std::size_t last = std::min(word.find_first_of(letters_with_value, 1), word.size() - 1);
        for (std::size_t place = 1; place <= last; ++place) {
            options.push_back({word.substr(place, 1)});
        }
        if (last > 0 && letters_with_value.find(word[last]) != std::string_view::npos) {
            options.back().value = last + 1 < word.size() ? word.substr(last + 1) : next_word();
        }
    }
    return options;
}

}  // namespace

RecordCommand command_of(const Recording& recording) {
    const std::vector<std::string>& words = recording.command_line;
    const auto subcommand = std::find_if(words.begin() + (words.empty() ? 0 : 1), words.end(),
                                         [](const std::string& word) { return !word.starts_with('-'); });
    if (subcommand == words.end() || *subcommand != "record") {
        return {.rewrites_a_file =
                    subcommand != words.end() && (*subcommand == "inject" || *subcommand == "merge")};
    }
    const auto mentions = [&](std::initializer_list<std::string_view> parts) {
        return std::any_of(subcommand, words.end(), [&](const std::string& word) {
            return std::ranges::any_of(parts,
                                       [&](std::string_view part) { return word.find(part) != word.npos; });
        });
    };
    RecordCommand command{
        .is_record = true,
        .names_clock_event = mentions({"cpu-clock", "task-clock", "software/", "CPU_CLOCK"})};
    const bool has_terms = mentions({"/freq=", ",freq=", "/period=", ",period="});
    const bool is_perf = recording.tool == "perf";
    for (const auto& [name, value] :
         options_in({subcommand + 1, words.end()}, is_perf ? "cCDeFGjkmoprtu" : "cdefjmopst")) {
        const bool is_frequency = name == (is_perf ? "F" : "f") || name == "freq";
        command.frequency = is_frequency ? parse_number(value) : command.frequency;
        command.sets_rate |= is_frequency || name == "c" || name == "count" || name == "period";
        command.watches_cpus |=
            name == "a" || name == "all-cpus" || (is_perf && (name == "C" || name == "cpu"));
    }
    // A term sets one event's rate, so -F no longer says what each event should have.
    if (has_terms) {
        command.frequency.reset();
        command.sets_rate = true;
    }
    return command;
}

}  // namespace pmusim::diagnose
