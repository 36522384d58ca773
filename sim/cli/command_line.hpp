#pragma once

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
    /// This is null for an option that takes no value.
    const char* value_name;
    const char* help;
};

struct OptionGroup {
    const char* title;
    std::vector<Option> options;
};

/// Parses a command's arguments into options and operands.
class CommandLine {
public:
    /// With `options_end_early`, the first operand and all after it are operands. Throws at a wrong option.
    CommandLine(const Arguments& arguments, const std::vector<OptionGroup>& groups, bool options_end_early);

    const Arguments& operands() const { return operands_; }
    bool has(const std::string& name) const { return values_.contains(name); }
    Arguments all(const std::string& name) const { return has(name) ? values_.at(name) : Arguments(); }
    /// Returns the last value that was given for the option.
    std::optional<std::string> text(const std::string& name) const;
    std::optional<u64> number(const std::string& name, Bounds bounds) const;

    MachineChoice machine() const;

private:
    std::map<std::string, Arguments> values_;
    Arguments operands_;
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
