#pragma once

#include <sys/types.h>

#include "tests/support/arguments.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {

/// A pmusim that waits for gdb on a free port. It does not outlive this object.
class DebuggedRun {
public:
    /// `line` is a command line, split at spaces, to which --gdb and --json are added.
    DebuggedRun(const Scratch& scratch, const std::string& line);
    ~DebuggedRun();
    DebuggedRun(const DebuggedRun&) = delete;
    DebuggedRun& operator=(const DebuggedRun&) = delete;

    const std::string& port() const { return port_; }
    /// Runs gdb, and returns all that it has printed. `commands` has one on each line, and `setup` comes
    /// before the connection.
    std::string debug(const std::string& program, const std::string& commands,
                      const std::string& setup = "") const;
    void send_signal(int signal) const;

    /// Waits for the end.
    CommandResult finish();
    /// After finish(): whether its outputs are, byte for byte, those of the same command without gdb.
    bool was_undisturbed() const;

private:
    const Scratch& scratch_;
    Arguments arguments_;
    pid_t child_ = 0;
    int messages_ = -1;
    std::string port_;
    CommandResult result_;
};

/// As commands for gdb: a `continue` during which the user presses Ctrl-C.
inline constexpr const char* continue_and_interrupt =
    "python gdb.post_event(lambda: gdb.execute('interrupt'))\ncontinue\n";

/// Fails the test unless the text has these regular expressions, in this order.
void check_in_order(const std::string& text, const Arguments& patterns);

}  // namespace pmusim::test
