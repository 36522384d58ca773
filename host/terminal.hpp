#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace pmusim {

/// Prints a result, such as stat's table, to stderr, as stdout is the guest's. Control characters are
/// escaped. pmusim's own messages go through tell_user() instead.
void print_report(std::string_view text);

/// Writes the bytes as they are, after erasing any progress line. A failure counts as lost output, unless
/// stderr is closed or its reader has gone.
void write_to_stderr(std::string_view bytes);

/// Notes that an output could not be written, so that pmusim exits with its failure status.
void note_lost_output();
bool has_lost_output();

/// Shows a line of progress on a terminal once the work has taken a second, and erases it when the work ends.
class ProgressLine {
public:
    ProgressLine();
    ~ProgressLine() { clear(); }
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    /// Returns whether it is time to call show() again.
    bool is_due() const;
    void show(const std::string& text);
    static void clear();
    /// Switches off all progress lines. The log calls this when its lines go to stderr.
    static void suppress();
    double host_seconds() const { return std::chrono::duration<double>(Time::now() - start_).count(); }

private:
    using Time = std::chrono::steady_clock;

    bool on_terminal_;
    Time::time_point start_ = Time::now();
    Time::time_point next_ = start_ + std::chrono::seconds(1);
};

/// Installs a handler that notes SIGINT, SIGTERM and SIGHUP, so that they no longer kill the process.
void catch_stop_signals();
/// Returns the last of those signals that has arrived, or 0.
int caught_stop_signal();

}  // namespace pmusim
