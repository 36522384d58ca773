#include "sim/config/earlier_version.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/config/built_in_files.hpp"
#include "sim/config/settings_file.hpp"

namespace pmusim {

EarlierVersion::EarlierVersion(const std::string& name)
    : differences_(load_layers("version", name).built_in), lacked_(differences_.texts("lacked")) {}

std::vector<EarlierVersion> EarlierVersion::all() {
    std::vector<EarlierVersion> versions;
    for (const std::string& name : built_in_names("version")) {
        versions.push_back(EarlierVersion(name));
    }
    return versions;
}

Settings EarlierVersion::view_of(const Settings& settings) const {
    Settings view = settings;
    for (const auto& [key, entry] : settings.entries()) {
        if (entry.is_users) {
            continue;
        }
        const std::string file = entry.origin.substr(0, entry.origin.rfind(':'));
        const auto earlier = differences_.entries().find(fmt::format("{}.{}", file, key));
        const auto begins_key = [&name = key](const std::string& start) { return name.starts_with(start); };
        if (earlier != differences_.entries().end()) {
            view.set(key, earlier->second);
        } else if (std::ranges::any_of(lacked_, begins_key)) {
            view.erase(key);
        }
    }
    return view;
}

}  // namespace pmusim
