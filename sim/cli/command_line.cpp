#include "sim/cli/command_line.hpp"

#include <sstream>

#include <boost/program_options.hpp>

#include "base/error.hpp"
#include "host/numbers.hpp"
#include "sim/config/suggestion.hpp"

namespace pmusim {
namespace {

namespace po = boost::program_options;

po::options_description boost_options(const std::vector<OptionGroup>& groups) {
    constexpr unsigned line_width = 100;
    po::options_description all(line_width);
    for (const OptionGroup& group : groups) {
        po::options_description described(group.title, line_width);
        for (const Option& option : group.options) {
            if (option.value_name == nullptr) {
                described.add_options()(option.names, option.help);
            } else {
                described.add_options()(option.names, po::value<std::string>()->value_name(option.value_name),
                                        option.help);
            }
        }
        all.add(described);
    }
    return all;
}

/// Returns whether the argument is an option whose value is the next argument.
bool awaits_value(const std::string& argument, const po::options_description& options) {
    const auto takes_value = [&](const std::string& name) {
        const po::option_description* option = options.find_nothrow(name, false);
        return option != nullptr && option->semantic()->min_tokens() > 0;
    };
    if (argument.starts_with("--")) {
        return takes_value(argument.substr(2));
    }
    for (std::size_t position = 1; position < argument.size(); ++position) {
        if (takes_value({'-', argument[position]})) {
            return position + 1 == argument.size();
        }
    }
    return false;
}

/// Inserts "--" before the first operand, so that the program's own options are left alone.
Arguments with_end_of_options(Arguments arguments, const po::options_description& options) {
    std::size_t position = 0;
    while (position < arguments.size() && arguments[position].starts_with('-') &&
           arguments[position] != "--") {
        position += awaits_value(arguments[position], options) ? 2 : 1;
    }
    if (position < arguments.size() && arguments[position] != "--") {
        arguments.insert(arguments.begin() + static_cast<std::ptrdiff_t>(position), "--");
    }
    return arguments;
}

}  // namespace

CommandLine::CommandLine(const Arguments& arguments, const std::vector<OptionGroup>& groups,
                         bool options_end_early) {
    const po::options_description options = boost_options(groups);
    // An abbreviation that works today could become ambiguous with the next option added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    try {
        po::command_line_parser parser(options_end_early ? with_end_of_options(arguments, options)
                                                         : arguments);
        for (const po::option& option : parser.options(options).style(style).run().options) {
            Arguments& values = option.string_key.empty() ? operands_ : values_[option.string_key];
            values.insert(values.end(), option.value.begin(), option.value.end());
        }
    } catch (const po::unknown_option& failure) {
        Arguments known;
        for (const auto& option : options.options()) {
            known.push_back("--" + option->long_name());
        }
        throw Error("{}{}; --help lists the options", failure.what(),
                    suggestion(failure.get_option_name(), known));
    } catch (const po::error& failure) {
        throw Error("{}; --help lists the options", failure.what());
    }
}

std::optional<std::string> CommandLine::text(const std::string& name) const {
    return has(name) ? std::optional(values_.at(name).back()) : std::nullopt;
}

std::optional<u64> CommandLine::number(const std::string& name, Bounds bounds) const {
    if (!has(name)) {
        return std::nullopt;
    }
    const std::optional<u64> value = parse_number(*text(name));
    if (!value || *value < bounds.least || *value > bounds.most) {
        throw Error("--{} takes a whole number from {} to {}, not '{}'", name, bounds.least, bounds.most,
                    *text(name));
    }
    return value;
}

MachineChoice CommandLine::machine() const {
    const MachineChoice defaults;
    return {text("board").value_or(defaults.board), text("kernel").value_or(defaults.kernel), all("set")};
}

std::string describe_options(const std::vector<OptionGroup>& groups) {
    std::ostringstream text;
    text << boost_options(groups);
    return text.str();
}

OptionGroup machine_options() {
    return {"Machine",
            {{"board", "NAME|FILE", "the hardware (default: one that fits the ELF file, or pandaboard)"},
             {"kernel", "NAME|FILE", "the Linux behaviour to model (default: 6.1)"},
             {"set", "KEY=VALUE", "override a setting; 'pmusim config' shows them all"}}};
}

}  // namespace pmusim
