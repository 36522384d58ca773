#include "tests/sim/debug/debugged_run.hpp"

#include <array>
#include <csignal>
#include <regex>

#include <catch2/catch.hpp>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

/// Up to a newline, or to the end.
std::string read_line(int descriptor) {
    std::string line;
    for (char letter = 0; letter != '\n' && read(descriptor, &letter, 1) == 1;) {
        line += letter;
    }
    return line;
}

[[noreturn]] void become_pmusim(const Scratch& scratch, Arguments arguments, int messages) {
    constexpr int owner_only = 0600;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::filesystem::current_path(scratch.folder());
    setenv("HOME", scratch.folder().c_str(), 1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open("debugged.out", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, owner_only), STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    arguments.insert(arguments.begin(), pmusim_path());
    std::vector<char*> argv;
    for (std::string& argument : arguments) {
        argv.push_back(argument.data());
    }
    argv.push_back(nullptr);
    execv(argv.front(), argv.data());
    _exit(EXIT_FAILURE);
}

Arguments with_options(Arguments arguments, const Arguments& options) {
    arguments.insert(arguments.begin() + 1, options.begin(), options.end());
    return arguments;
}

void add_commands(Arguments& arguments, const std::string& commands) {
    std::istringstream lines(commands);
    for (std::string line; std::getline(lines >> std::ws, line);) {
        arguments.insert(arguments.end(), {"-ex", line});
    }
}

}  // namespace

DebuggedRun::DebuggedRun(const Scratch& scratch, const std::string& line)
    : scratch_(scratch), arguments_(words(line)) {
    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    child_ = fork();
    if (child_ == 0) {
        become_pmusim(scratch, with_options(arguments_, {"--gdb", "0", "--json", "debugged.json"}), ends[1]);
    }
    REQUIRE(child_ > 0);
    close(ends[1]);
    messages_ = ends[0];

    const std::regex waiting(R"(waiting for gdb: target remote 127\.0\.0\.1:(\d+)\n)");
    std::smatch found;
    while (!std::regex_search(result_.err, found, waiting)) {
        const std::string message = read_line(messages_);
        if (message.empty()) {
            throw Error("pmusim {} did not wait for gdb:\n{}", line, finish().err);
        }
        result_.err += message;
    }
    port_ = found[1];
}

DebuggedRun::~DebuggedRun() {
    if (child_ != 0) {
        send_signal(SIGKILL);
        waitpid(child_, nullptr, 0);
    }
    close(messages_);
}

std::string DebuggedRun::debug(const std::string& program, const std::string& commands,
                               const std::string& setup) const {
    Arguments arguments = {"sh", "-c", "exec timeout 200 gdb-multiarch -nx -batch \"$@\" 2>&1", "gdb"};
    add_commands(arguments, fmt::format("{}\ntarget remote 127.0.0.1:{}\n{}", setup, port_, commands));
    return run_command(scratch_, joined(arguments, words(program))).out;
}

void DebuggedRun::send_signal(int signal) const {
    kill(child_, signal);
}

CommandResult DebuggedRun::finish() {
    for (std::string message; !(message = read_line(messages_)).empty();) {
        result_.err += message;
    }
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    INFO(result_.err);
    REQUIRE(WIFEXITED(status));
    result_.status = WEXITSTATUS(status);
    result_.out = read_file(scratch_.path("debugged.out"));
    return result_;
}

bool DebuggedRun::was_undisturbed() const {
    const CommandResult plain = run_pmusim(scratch_, with_options(arguments_, {"--json", "plain.json"}));
    return plain.status == result_.status && plain.out == result_.out &&
           read_file(scratch_.path("plain.json")) == read_file(scratch_.path("debugged.json"));
}

void check_in_order(const std::string& text, const Arguments& patterns) {
    INFO(text);
    auto rest = text.cbegin();
    for (const std::string& pattern : patterns) {
        INFO("the next pattern: " << pattern);
        std::smatch found;
        REQUIRE(std::regex_search(rest, text.cend(), found, std::regex(pattern)));
        rest = found[0].second;
    }
}

}  // namespace pmusim::test
