#pragma once

#include <chrono>
#include <string>

namespace pmusim {

/// Prints to stderr, which is pmusim's; stdout is the guest's.
void tell(const std::string& text);

/// Something that pmusim had to write could not be written, so it must not exit as if all were well. tell()
/// notes this itself, unless stderr is closed or its reader has gone.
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
    bool is_due() const { return on_terminal_ && Time::now() >= next_; }
    void show(const std::string& text);
    void clear();
    double host_seconds() const { return std::chrono::duration<double>(Time::now() - start_).count(); }

private:
    using Time = std::chrono::steady_clock;

    bool on_terminal_;
    bool shown_ = false;
    Time::time_point start_ = Time::now();
    Time::time_point next_ = start_ + std::chrono::seconds(1);
};

/// From now on, an interrupt from the keyboard or a request to terminate is noted instead of obeyed.
void catch_stop_signals();
/// The one that came, or 0.
int caught_stop_signal();

}  // namespace pmusim
