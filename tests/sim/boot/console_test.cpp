#include <csignal>

#include <catch2/catch.hpp>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/boot/firmware.hpp"
#include "tests/support/report.hpp"
#include "tests/support/shell.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// Runs a line of bash in which `boot` boots the board's firmware with the command that follows.
CommandResult run_shell(const Scratch& scratch, const std::string& line) {
    const std::string function =
        R"(program=$0; boot() { "$program" boot --image firmware.elf --append "$@"; }; )";
    return run_script(scratch, "set -o pipefail; " + function + line);
}

/// Runs a boot on a pseudo-terminal of its own.
class TerminalSession {
public:
    TerminalSession(const std::string& image, const std::string& command) {
        REQUIRE(openpty(&keyboard_, &terminal_, nullptr, nullptr, nullptr) == 0);
        const std::string program = pmusim_path();
        child_ = fork();
        if (child_ == 0) {
            constexpr unsigned most_seconds = 60;
            alarm(most_seconds);
            for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
                dup2(terminal_, stream);
            }
            execl(program.c_str(), "pmusim", "boot", "--image", image.c_str(), "--append", command.c_str(),
                  nullptr);
            _exit(1);
        }
        close(terminal_);
    }
    ~TerminalSession() { close(keyboard_); }
    TerminalSession(const TerminalSession&) = delete;
    TerminalSession& operator=(const TerminalSession&) = delete;

    void type(std::string_view keys) const { REQUIRE(write(keyboard_, keys.data(), keys.size()) > 0); }
    void send(int signal) const { kill(child_, signal); }

    void expect(const std::string& text) const {
        std::string shown;
        for (char letter = 0; !shown.ends_with(text) && read(keyboard_, &letter, 1) == 1;) {
            shown += letter;
        }
        REQUIRE_THAT(shown, Catch::EndsWith(text));
    }

    bool is_raw() const {
        termios mode{};
        REQUIRE(tcgetattr(keyboard_, &mode) == 0);
        return (mode.c_lflag & (ICANON | ECHO | ISIG)) == 0;
    }

    int status() const {
        int status = 0;
        waitpid(child_, &status, 0);
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

private:
    int keyboard_ = -1;
    int terminal_ = -1;
    pid_t child_ = 0;
};

}  // namespace

TEST_CASE("No byte of the input is lost whether firmware polls or takes interrupts") {
    const FirmwareTarget& target = target_named(GENERATE("vexpress-a9", "pandaboard", "virt-a53"));
    const Scratch scratch;
    const std::string image = build_firmware(scratch, target);
    std::string input;
    for (int code = 0; code < 256; ++code) {
        if (code != '.' && code != '>' && (code < 'a' || code > 'z')) {
            input += static_cast<char>(code);
        }
    }
    input += '.';
    CHECK(run_pmusim(scratch, {"boot", "--image", image, "--append", "poll"}, input).out ==
          "ready\n" + input);
    std::string echo = run_pmusim(scratch, {"boot", "--image", image, "--append", "interrupt"}, input).out;
    std::erase(echo, '>');
    CHECK(echo == input);
}

TEST_CASE("Piped input comes a line at a time and gives the same run as a file") {
    const Scratch scratch;
    build_firmware(scratch, target_named("virt-a53"));
    const CommandResult result = run_shell(scratch, R"(
        printf 'one\ntwo\n.' >input
        boot interrupt --json file.json <input
        { printf on; sleep 0.1; printf 'e\ntwo\n.'; } | boot interrupt --json pipe.json)");
    CHECK(result.out == ">ONE\n>TWO\n>.>ONE\n>TWO\n>.");
    CHECK(read_file(scratch.path("pipe.json")) == read_file(scratch.path("file.json")));
}

TEST_CASE("A line waits for a busy guest but not for ever") {
    const Scratch scratch;
    const std::string image = build_firmware(scratch, target_named("vexpress-a9"));
    CHECK(run_pmusim(scratch, {"boot", "--image", image, "--append", "busy", "--max-time", "0.1"}, "a\nb.")
              .out == "A\nB.");
}

TEST_CASE("A writer may wait for the guest's prompt before it writes") {
    const Scratch scratch;
    build_firmware(scratch, target_named("virt-a53"));
    const CommandResult result = run_shell(scratch, R"(
        coproc boot interrupt
        exec 3<&"${COPROC[0]}"
        read -r -d '>' -u 3 && printf a >&"${COPROC[1]}"
        read -r -d '>' -u 3 first && printf b. >&"${COPROC[1]}"
        echo "$first" && cat <&3)");
    CHECK(result.out == "A\nB.");
}

TEST_CASE("A boot fails when its console cannot be written") {
    const Scratch scratch;
    build_firmware(scratch, target_named("virt-a53"));
    const CommandResult result = run_shell(scratch, "boot spin >/dev/full");
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains("cannot write the console"));
}

TEST_CASE("A terminal is raw during a boot and restored however that ends") {
    const Scratch scratch;
    const std::string image = build_firmware(scratch, target_named("virt-a53"));
    const auto [keys, status] = GENERATE(table<std::string, int>({{".", 0}, {"\1x", 130}, {"", 143}}));
    const TerminalSession session(image, "interrupt");
    session.expect("Ctrl-A x");
    session.expect(">");
    CHECK(session.is_raw());
    session.type("a\3");
    session.expect("\3");
    session.type("\1\1");
    session.expect("\1");
    keys.empty() ? session.send(SIGTERM) : session.type(keys);
    CHECK(session.status() == status);
    CHECK_FALSE(session.is_raw());
}

TEST_CASE("Ctrl-C ends firmware that has no driver for its console") {
    const Scratch scratch;
    const TerminalSession session(build_firmware(scratch, target_named("virt-a53")), "spin");
    session.expect("ready\r\n");
    session.type("\3");
    session.expect("interrupted");
    CHECK(session.status() == 130);
}

}  // namespace pmusim::test
