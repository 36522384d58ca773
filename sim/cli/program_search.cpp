#include "sim/cli/program_search.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <sstream>
#include <vector>

#include <unistd.h>

#include "base/error.hpp"
#include "host/elf_file.hpp"
#include "host/file_snapshots.hpp"
#include "process/common/system_call_error.hpp"
#include "process/files/host_path.hpp"
#include "process/tasks/script.hpp"
#include "sim/config/suggestion.hpp"
#include "sim/config/workloads.hpp"

namespace pmusim {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> in_sysroot(const std::string& sysroot, const std::string& name) {
    std::error_code ignored;
    return process::find_in_sysroot(sysroot, fs::absolute(name, ignored));
}

std::string search_path_of(const Command& command) {
    const std::string prefix = "PATH=";
    const auto variable = std::ranges::find_if(
        command.environment, [&](const std::string& text) { return text.starts_with(prefix); });
    return variable != command.environment.end() ? variable->substr(prefix.size()) : "";
}

/// Returns the guest's path of the first program of that name that the sysroot has in a folder of PATH.
std::optional<std::string> search_sysroot(const Command& command, const std::string& sysroot) {
    std::istringstream folders(search_path_of(command));
    for (std::string folder; std::getline(folders, folder, ':');) {
        std::string name = fs::path(folder) / command.arguments.front();
        const std::optional<std::string> path = in_sysroot(sysroot, name);
        if (std::error_code ignored;
            path && fs::is_regular_file(*path, ignored) && access(path->c_str(), X_OK) == 0) {
            return name;
        }
    }
    return std::nullopt;
}

bool exists_on_host(const std::string& path) {
    std::error_code ignored;
    return fs::exists(FileSnapshots::of_this_process().input_content(path), ignored);
}

[[noreturn]] void refuse_unknown(const Command& command, const std::string& sysroot) {
    const std::string& program = command.arguments.front();
    std::vector<std::string> names;
    std::ranges::transform(built_in_workloads(), std::back_inserter(names), &Workload::name);
    const std::string searched = sysroot.empty() ? ""
                                                 : fmt::format("is not in the PATH of {} ({}), and ", sysroot,
                                                               search_path_of(command));
    throw Error("'{}' {}is neither a file nor a built-in workload{}; see 'pmusim list workloads'", program,
                searched, suggestion(program, names));
}

/// Returns the name by which the guest would reach the program, or nothing for a built-in workload.
std::optional<std::string> name_of_program(const Command& command, const std::string& sysroot) {
    const std::string& program = command.arguments.front();
    if (program.find('/') != std::string::npos) {
        const std::string from_root = fs::path("/") / program;
        return !exists_on_host(program) && in_sysroot(sysroot, from_root) ? from_root : program;
    }
    if (std::optional<std::string> name = search_sysroot(command, sysroot)) {
        return name;
    }
    if (is_built_in_workload(program)) {
        return std::nullopt;
    }
    if (!exists_on_host(program)) {
        refuse_unknown(command, sysroot);
    }
    return program;
}

/// Refuses a script that an editor has saved in a form that Linux would not run.
void check_first_line(const std::string& path) {
    const std::string start = process::start_of_program(path);
    for (const std::string_view mark : {"\xef\xbb\xbf#!", "\xff\xfe#", "\xfe\xff"}) {
        if (start.starts_with(mark)) {
            throw Error(
                "{} begins with a byte order mark, which hides its #! line; save it as UTF-8 without one",
                path);
        }
    }
    if (start.starts_with("#!") && start.substr(0, start.find('\n')).ends_with('\r')) {
        throw Error(
            "{} ends its #! line with CR LF, and Linux takes the CR as part of the name; save it with LF",
            path);
    }
}

/// Returns the host's path of a script's interpreter.
std::string find_interpreter(const Command& command, const std::string& name, const std::string& sysroot) {
    if (const std::optional<std::string> path = in_sysroot(sysroot, name)) {
        return *path;
    }
    try {
        return process::start_of_program(name).starts_with("#!") ? name : ElfFile(name).path();
    } catch (const Error&) {
        if (sysroot.empty()) {
            throw Error(
                "{} is a script for {}, which is no program for a simulated board here; give --sysroot a "
                "root that has one",
                command.name, name);
        }
        throw Error("{} is a script for {}, which is not in {}; add its package to that root", command.name,
                    name, sysroot);
    }
}

}  // namespace

void find_program(Command& command, const std::string& sysroot) {
    const std::optional<std::string> name = name_of_program(command, sysroot);
    if (!name) {
        return;
    }
    command.name = *name;
    command.path = in_sysroot(sysroot, *name).value_or(*name);
    check_first_line(command.path);
    try {
        process::follow_scripts(command, [&](const std::string& interpreter) {
            return find_interpreter(command, interpreter, sysroot);
        });
    } catch (const process::SystemCallError& failure) {
        throw Error("{} is a script whose #! line {}; name a program there", command.name,
                    failure.number == ELOOP ? "leads only to other scripts" : "is empty");
    }
    FileSnapshots::of_this_process().take_input(command.path);
}

}  // namespace pmusim
