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

/// Notes that something that pmusim had to write could not be written, so that it does not exit as if all
/// were well.
void note_lost_output();
bool has_lost_output();

/// A line that appears on a terminal once the work has taken a second, and goes when it ends.
class ProgressLine {
public:
    ProgressLine();
    ~ProgressLine() { clear(); }
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    /// Whether it is time to call show() again.
    bool is_due() const;
    void show(const std::string& text);
    static void clear();
    /// No progress line is due from now on. The log uses this when its lines go to the terminal.
    static void suppress();
    double host_seconds() const { return std::chrono::duration<double>(Time::now() - start_).count(); }

private:
    using Time = std::chrono::steady_clock;

    bool on_terminal_;
    Time::time_point start_ = Time::now();
    Time::time_point next_ = start_ + std::chrono::seconds(1);
};

/// From now on, an interrupt from the keyboard or a request to terminate is noted instead of obeyed.
void catch_stop_signals();
/// The one that came, or 0.
int caught_stop_signal();

}  // namespace pmusim
