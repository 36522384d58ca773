#include "sim/cli/sweep_fingerprints.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "sim/config/earlier_version.hpp"
#include "sim/config/settings_file.hpp"

namespace pmusim {
namespace {

std::string content_of(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

/// Settings as text, by this version or an earlier one.
using Spelling = std::function<std::string(const Settings&)>;

/// What a value stands for, if it is a board's, a kernel's or a core's file.
std::string settings_named_by(const std::string& key, const std::string& value, const Spelling& spell) {
    const std::string kind = key == "board.core" ? "core" : key;
    if (kind != "board" && kind != "kernel" && kind != "core") {
        return "";
    }
    try {
        const Layers layers = load_layers(kind, value);
        return spell(layers.built_in) + spell(layers.user);
    } catch (const Error& failure) {
        return failure.what();
    }
}

u64 fingerprint(const Sweep& sweep, const Arguments& command, const RunPlan& plan, std::string_view program,
                const Spelling& spell) {
    u64 sum = 0;
    const auto add = [&](std::string_view text) { sum = Random(sum + text.size(), text).next(); };
    std::ranges::for_each(command, add);
    add(spell(plan.machine.settings));
    add(program);
    std::ranges::for_each(plan.command.environment, add);
    for (const Sweep::Axis& axis : sweep.axes()) {
        add(axis.key);
        for (const std::string& value : axis.values) {
            add(value);
            add(settings_named_by(axis.key, value, spell));
        }
    }
    return sum;
}

}  // namespace

std::vector<u64> fingerprints(const Sweep& sweep, const Arguments& command, const RunPlan& plan) {
    const std::string program = content_of(plan.command.path);
    std::vector<u64> all = {fingerprint(sweep, command, plan, program, &Settings::to_toml)};
    for (const EarlierVersion& version : EarlierVersion::all()) {
        all.push_back(fingerprint(sweep, command, plan, program, [&](const Settings& settings) {
            return version.view_of(settings).to_toml();
        }));
    }
    return all;
}

}  // namespace pmusim
