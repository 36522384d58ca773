#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/config/machine.hpp"

namespace pmusim {

using Arguments = std::vector<std::string>;

struct Option {
    /// The names have the form "long" or "long,s", where s is the short option.
    const char* names;
    /// This is null for an option that takes no value. It is in brackets if the value is optional, and must
    /// then be attached, as in -z3 or --compression-level=3.
    const char* value_name;
    const char* help;

    std::string long_name() const { return {names, std::strcspn(names, ",")}; }
};

struct OptionGroup {
    const char* title;
    std::vector<Option> options;
    /// The group has options of perf's that pmusim does not offer. The help leaves them out, and the `help`
    /// of each is the reason with which it is refused.
    bool is_refused = false;
};

/// Parses a command's arguments into options and operands.
class CommandLine {
public:
    /// With `options_end_early`, the first operand and all after it are operands. Throws at a wrong option.
    CommandLine(const Arguments& arguments, const std::vector<OptionGroup>& groups, bool options_end_early);

    const Arguments& operands() const { return operands_; }
    bool has(const std::string& name) const { return values_.contains(name); }
    /// Returns how often the option was given, which is 3 for -ddd.
    std::size_t count(const std::string& name) const {
        return std::ranges::count(given_, name, &Given::name);
    }
    /// Returns the one of these options that was given last, or an empty string if none was given.
    std::string last_of(const Arguments& names) const;
    Arguments all(const std::string& name) const { return has(name) ? values_.at(name) : Arguments(); }
    /// Returns the last value that was given for the option.
    std::optional<std::string> text(const std::string& name) const;
    std::optional<u64> number(const std::string& name, Bounds bounds) const;

    MachineChoice machine() const;
    /// Returns the arguments as they were typed, but without the named options and their values.
    Arguments without(const Arguments& names) const;

private:
    struct Given {
        std::string name;
        /// These arguments spell the option. Bundled options, as in -ag, are taken apart.
        Arguments words;
    };

    std::map<std::string, Arguments> values_;
    Arguments operands_;
    /// The options are in the order in which they were given.
    std::vector<Given> given_;
};

std::string describe_options(const std::vector<OptionGroup>& groups);

/// Returns --board, --kernel and --set.
OptionGroup machine_options();

/// Describes one of pmusim's commands.
struct Subcommand {
    const char* name;
    const char* summary;
    const char* usage;
    const char* examples;
    std::vector<OptionGroup> options;
    bool runs_a_program;
    /// Returns the exit status.
    int (*run)(const CommandLine&);
};

}  // namespace pmusim
