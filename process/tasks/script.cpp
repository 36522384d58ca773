#include "process/tasks/script.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

// These limits are Linux's.
constexpr std::streamsize max_script_line = 256;
constexpr unsigned max_nested_scripts = 5;

constexpr std::string_view script_mark = "#!";
constexpr std::string_view blanks = " \t";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Splits the text after "#!" into the interpreter and at most one argument, which is the rest of the line.
std::vector<std::string> interpreter_words(std::string_view text) {
    const std::string_view line = trimmed(text.substr(0, text.find_first_of(std::string_view("\n\0", 2))));
    require(!line.empty(), ENOEXEC);
    const std::string_view interpreter = line.substr(0, line.find_first_of(blanks));
    std::vector<std::string> words = {std::string(interpreter)};
    if (const std::string_view rest = trimmed(line.substr(interpreter.size())); !rest.empty()) {
        words.emplace_back(rest);
    }
    return words;
}

}  // namespace

std::string start_of_program(const std::string& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        return "";
    }
    std::string start(max_script_line, '\0');
    start.resize(std::ifstream(path, std::ios::binary).read(start.data(), max_script_line).gcount());
    return start;
}

void follow_scripts(Command& command, const std::function<std::string(const std::string&)>& find_program) {
    for (unsigned depth = 0;; ++depth) {
        const std::string start = start_of_program(command.path);
        if (!start.starts_with(script_mark)) {
            return;
        }
        require(depth < max_nested_scripts, ELOOP);
        const std::vector<std::string> words = interpreter_words(start.substr(script_mark.size()));
        command.interpreter.insert(command.interpreter.begin(), words.begin(), words.end());
        command.path = find_program(words.front());
    }
}

}  // namespace pmusim::process
