#include "sim/diagnose/text/perf_command.hpp"

namespace pmusim::diagnose {
namespace {

constexpr std::size_t longest_command = 4000;
constexpr unsigned most_continuations = 20;

/// These are the short options of `perf stat` that take a value.
constexpr std::string_view letters_with_values = "CDGIMeoprtx";

bool is_tool(std::string_view word) {
    word.remove_prefix(word.find_last_of("/$#") + 1);
    return is_any_of(word, {"perf", "simpleperf"}) ||
           (starts_with_any(word, {"perf_", "perf-"}) && word.size() > 5 && is_digit(word[5]));
}

bool is_unfinished(std::string_view command) {
    return command.ends_with('\\') || command.ends_with(',') || command.ends_with(" -e");
}

/// Returns whether the option is followed by its value as a word of its own.
bool takes_next_word(std::string_view option) {
    if (option.starts_with("--")) {
        return is_any_of(option,
                         {"--event", "--repeat", "--duration", "--interval", "--interval-print", "--pid",
                          "--output", "--group", "--timeout", "--delay", "--field-separator"});
    }
    return option.find_first_of(letters_with_values) == option.size() - 1;
}

}  // namespace

std::optional<std::string> find_perf_command(Lines lines) {
    const std::string_view line = lines.line().substr(0, longest_command);
    if (!contains(line, "perf")) {
        return std::nullopt;
    }
    const Words words = split_words(line);
    const auto tool = std::ranges::adjacent_find(words, [](std::string_view one, std::string_view other) {
        return is_tool(one) && is_any_of(other, {"stat", "record", "top"});
    });
    if (tool == words.end()) {
        return std::nullopt;
    }
    const std::size_t start = tool->data() - line.data() + tool->find_last_of("/$#") + 1;
    const bool has_prompt = contains_any(line.substr(0, start), {"$", "#", "% ", "> "});
    const bool has_arguments = words.end() - tool > 2 && starts_with_any(tool[2], {"-", "./", "/", "sleep"});
    const bool starts_line = tool == words.begin() || is_any_of(words[0], {"sudo", "taskset", "adb"});
    const bool introduces_table = tool[1] == "stat" && lines.next().starts_with("Performance counter stat");
    if (!has_prompt && !(has_arguments && (starts_line || introduces_table))) {
        return std::nullopt;
    }
    std::string command(line.substr(start));
    for (unsigned more = 0; more < most_continuations && is_unfinished(command) && lines.advance(); ++more) {
        if (command.ends_with('\\')) {
            command.pop_back();
        } else if (!command.ends_with(',')) {
            command += ' ';
        }
        command += lines.line().substr(0, longest_command - std::min(command.size(), longest_command));
    }
    return command;
}

bool counts_whole_cpus(std::string_view command) {
    const Words words = split_words(command);
    if (words.size() < 2 || words[1] != "stat") {
        return false;
    }
    for (std::size_t at = 2; at < words.size() && words[at].starts_with('-') && words[at] != "--"; ++at) {
        const std::string_view option = words[at];
        const std::size_t letter = option.find_first_of(std::string(letters_with_values) + 'a');
        // simpleperf's --cpu only narrows down where a task is counted.
        if (option.starts_with("--")
                ? option == "--all-cpus" || (option.starts_with("--cpu") && words[0] != "simpleperf")
                : letter != std::string_view::npos && contains("aC", option.substr(letter, 1))) {
            return true;
        }
        at += takes_next_word(option) ? 1 : 0;
    }
    return false;
}

}  // namespace pmusim::diagnose
