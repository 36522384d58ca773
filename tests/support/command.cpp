#include "tests/support/command.hpp"

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"

namespace pmusim::test {

Scratch::Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "pmusim-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
        throw Error("cannot make {}: {}", pattern, std::strerror(errno));
    }
    folder_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
}

CommandResult run_command(const Scratch& scratch, const std::vector<std::string>& arguments,
                          std::string_view input) {
    constexpr int create = O_WRONLY | O_CREAT | O_TRUNC;
    constexpr int owner_only = 0600;
    constexpr int signal_status_base = 128;
    const std::string in = scratch.write(".stdin", input);
    const std::string out = scratch.path(".stdout");
    const std::string err = scratch.path(".stderr");

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, scratch.folder().c_str());
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), create, owner_only);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), create, owner_only);

    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (const std::string& argument : arguments) {
        argv.push_back(const_cast<char*>(argument.c_str()));
    }
    argv.push_back(nullptr);

    setenv("HOME", scratch.folder().c_str(), 1);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        throw Error("cannot run {}: {}", arguments[0], std::strerror(failure));
    }
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : signal_status_base + WTERMSIG(status), read_file(out),
            read_file(err)};
}

CommandResult run_checked(const Scratch& scratch, const std::vector<std::string>& arguments,
                          std::string_view input) {
    CommandResult result = run_command(scratch, arguments, input);
    if (result.status != 0) {
        throw Error("{} ended with status {}:\n{}", fmt::join(arguments, " "), result.status, result.err);
    }
    return result;
}

std::string read_file(const std::filesystem::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw Error("cannot read {}", path.string());
    }
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

std::string source_path(std::string_view relative) {
    return std::filesystem::path(PMUSIM_SOURCE_DIR) / relative;
}

}  // namespace pmusim::test
