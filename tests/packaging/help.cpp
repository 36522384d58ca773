#include "tests/packaging/help.hpp"

#include <sstream>

#include "tests/support/pmusim.hpp"

namespace pmusim::test {
namespace {

std::set<std::string> options_in(const std::string& help) {
    std::set<std::string> options;
    std::istringstream lines(help);
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("  -")) {
            continue;
        }
        std::istringstream words(line);
        for (std::string word; words >> word && (word.starts_with('-') || word == "[");) {
            options.insert(word);
        }
    }
    options.erase("[");
    return options;
}

}  // namespace

std::map<std::string, std::set<std::string>> commands_in_help(const Scratch& scratch) {
    const std::string overview = run_checked(scratch, {pmusim_path(), "--help"}).out;
    std::istringstream lines(overview.substr(overview.find('\n', overview.find("Commands:")) + 1));
    std::map<std::string, std::set<std::string>> commands;
    for (std::string line; std::getline(lines, line) && !line.empty();) {
        std::string command;
        std::istringstream(line) >> command;
        commands[command] = options_in(run_checked(scratch, {pmusim_path(), command, "--help"}).out);
    }
    return commands;
}

}  // namespace pmusim::test
