#include "sim/config/workloads.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <unistd.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "host/output_file.hpp"
#include "sim/config/built_in_files.hpp"
#include "sim/config/settings_file.hpp"

namespace pmusim {
namespace {

namespace fs = std::filesystem;

/// Returns the folders in which a workload may be unpacked, in order of preference.
std::vector<fs::path> cache_folders() {
    std::vector<fs::path> folders;
    for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "pmusim"}, {"HOME", ".cache/pmusim"}}) {
        if (const char* value = std::getenv(variable); value != nullptr && *value == '/') {
            folders.push_back(fs::path(value) / below);
        }
    }
    std::error_code there_is_none;
    if (const fs::path temporary = fs::temp_directory_path(there_is_none); !there_is_none) {
        folders.push_back(temporary / fmt::format("pmusim-{}", getuid()));
    }
    return folders;
}

bool holds(const fs::path& path, std::string_view content) {
    std::error_code failure;
    if (fs::file_size(path, failure) != content.size()) {
        return false;
    }
    std::ostringstream found;
    found << std::ifstream(path, std::ios::binary).rdbuf();
    return found.view() == content;
}

void write_program(const fs::path& path, std::string_view content) {
    fs::create_directories(path.parent_path());
    OutputFile copy(path);
    copy.append(content);
    copy.commit();
    fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

}  // namespace

std::vector<Workload> built_in_workloads() {
    const std::string path = "workloads/workloads.toml";
    Settings settings = parse_settings(built_in_files().at(path), path);
    std::vector<Workload> workloads;
    for (const std::string& name : settings.children("")) {
        workloads.push_back({name, settings.text(name + ".arguments"), settings.text(name + ".teaches")});
    }
    return workloads;
}

bool is_built_in_workload(const std::string& name) {
    return std::ranges::count(built_in_workloads(), name, &Workload::name) > 0;
}

std::optional<std::string> unpack_workload(const std::string& name, const Architecture& architecture) {
    const auto file = built_in_files().find(fmt::format("workloads/{}/{}", architecture.name, name));
    if (file == built_in_files().end()) {
        return std::nullopt;
    }
    // A folder for each content keeps old recordings readable after an upgrade.
    const std::string version = fmt::format("{:016x}", Random(0, file->second).next());
    std::string last_failure = "there is no folder for it";
    for (const fs::path& cache : cache_folders()) {
        fs::path path = cache / version / name;
        try {
            if (!holds(path, file->second)) {
                write_program(path, file->second);
            }
            return path;
        } catch (const std::runtime_error& failure) {
            last_failure = failure.what();
        }
    }
    throw Error("found nowhere to unpack '{}' ({}); set XDG_CACHE_HOME to a folder that can be written", name,
                last_failure);
}

}  // namespace pmusim
