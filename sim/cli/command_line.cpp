#include "sim/cli/command_line.hpp"

#include <memory>
#include <sstream>

#include <boost/program_options.hpp>

#include "base/error.hpp"
#include "host/numbers.hpp"
#include "sim/config/suggestion.hpp"

namespace pmusim {
namespace {

namespace po = boost::program_options;

/// The help shows an optional value as [=NAME].
class OptionalValue final : public po::typed_value<std::string> {
public:
    explicit OptionalValue(std::string_view bracketed)
        : typed_value(nullptr), shown_(fmt::format("[={}", bracketed.substr(1))) {
        implicit_value("");
    }

    std::string name() const override { return shown_; }

private:
    std::string shown_;
};

po::options_description boost_options(const std::vector<OptionGroup>& groups, bool with_refused) {
    constexpr unsigned line_width = 100;
    po::options_description all(line_width);
    for (const OptionGroup& group : groups) {
        if (group.is_refused && !with_refused) {
            continue;
        }
        po::options_description described(group.title, line_width);
        for (const Option& option : group.options) {
            // The description owns the value that it is given.
            if (option.value_name == nullptr) {
                described.add_options()(option.names, option.help);
            } else if (*option.value_name == '[') {
                described.add_options()(
                    option.names, std::make_unique<OptionalValue>(option.value_name).release(), option.help);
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
    if (argument.starts_with("--")) {
        const po::option_description* option = options.find_nothrow(argument.substr(2), false);
        return option != nullptr && option->semantic()->min_tokens() > 0;
    }
    for (std::size_t position = 1; position < argument.size(); ++position) {
        const po::option_description* option = options.find_nothrow({'-', argument[position]}, false);
        if (option != nullptr && option->semantic()->max_tokens() > 0) {
            return option->semantic()->min_tokens() > 0 && position + 1 == argument.size();
        }
    }
    return false;
}

/// Throws if the option is one of those that are refused.
void check_is_offered(const std::string& name, const std::vector<OptionGroup>& groups) {
    for (const OptionGroup& group : groups) {
        for (const Option& option : group.options) {
            if (group.is_refused && option.long_name() == name) {
                const std::string_view rest = std::string_view(option.names).substr(name.size());
                throw Error("perf's {}--{} is not offered: {}",
                            rest.empty() ? "" : fmt::format("-{} or ", rest.substr(1)), name, option.help);
            }
        }
    }
}

/// Returns the arguments that spell one option. Boost gives a bundle's text to the last option in it alone.
Arguments words_of(const po::option& option, const po::options_description& options) {
    const Arguments& typed = option.original_tokens;
    const std::string own = options.find(option.string_key, false)
                                .canonical_display_name(po::command_line_style::allow_dash_for_short);
    if (!typed.empty() && typed.front().starts_with("--")) {
        return typed;
    }
    if (option.value.empty()) {
        return {own};
    }
    return typed.size() > 1 ? Arguments{own, option.value.front()} : Arguments{own + option.value.front()};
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
    const po::options_description options = boost_options(groups, true);
    // An abbreviation that works today could become ambiguous with the next option added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    try {
        po::command_line_parser parser(options_end_early ? with_end_of_options(arguments, options)
                                                         : arguments);
        for (const po::option& option : parser.options(options).style(style).run().options) {
            Arguments& values = option.string_key.empty() ? operands_ : values_[option.string_key];
            values.insert(values.end(), option.value.begin(), option.value.end());
            if (!option.string_key.empty()) {
                check_is_offered(option.string_key, groups);
                given_.push_back({option.string_key, words_of(option, options)});
            }
        }
    } catch (const po::unknown_option& failure) {
        Arguments known;
        const po::options_description offered = boost_options(groups, false);
        for (const auto& option : offered.options()) {
            known.push_back("--" + option->long_name());
        }
        throw Error("{}{}; --help lists the options", failure.what(),
                    suggestion(failure.get_option_name(), known));
    } catch (const po::error& failure) {
        throw Error("{}; --help lists the options", failure.what());
    }
}

std::optional<std::string> CommandLine::text(const std::string& name) const {
    return has(name) && !values_.at(name).empty() ? std::optional(values_.at(name).back()) : std::nullopt;
}

std::string CommandLine::last_of(const Arguments& names) const {
    const auto last = std::find_if(given_.rbegin(), given_.rend(), [&](const Given& option) {
        return std::ranges::count(names, option.name) != 0;
    });
    return last == given_.rend() ? "" : last->name;
}

Arguments CommandLine::without(const Arguments& names) const {
    Arguments kept;
    for (const Given& option : given_) {
        if (std::ranges::count(names, option.name) == 0) {
            kept.insert(kept.end(), option.words.begin(), option.words.end());
        }
    }
    kept.insert(kept.end(), operands_.begin(), operands_.end());
    return kept;
}

std::optional<u64> CommandLine::number(const std::string& name, Bounds bounds) const {
    if (!text(name)) {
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
    text << boost_options(groups, false);
    return text.str();
}

OptionGroup machine_options() {
    return {"Machine",
            {{"board", "NAME|FILE", "the hardware (default: one that fits the ELF file, or pandaboard)"},
             {"kernel", "NAME|FILE", "the Linux behaviour to model (default: 6.1)"},
             {"set", "KEY=VALUE", "override a setting; 'pmusim config' shows them all"}}};
}

}  // namespace pmusim
