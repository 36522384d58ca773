#include "host/terminal.hpp"

#include <cerrno>
#include <csignal>
#include <iostream>

#include <unistd.h>

#include "host/text_table.hpp"

namespace pmusim {
namespace {

constexpr const char* erase_line = "\r\033[K";

volatile std::sig_atomic_t caught = 0;
bool lost_output = false;
bool progress_is_shown = false;
bool progress_is_suppressed = false;

}  // namespace

void print_report(std::string_view text) {
    write_to_stderr(printable(text));
}

void write_to_stderr(std::string_view bytes) {
    ProgressLine::clear();
    std::cerr.clear();
    if (!(std::cerr << bytes) && errno != EPIPE && errno != EBADF) {
        note_lost_output();
    }
}

void note_lost_output() {
    lost_output = true;
}

bool has_lost_output() {
    return lost_output;
}

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

bool ProgressLine::is_due() const {
    return on_terminal_ && !progress_is_suppressed && Time::now() >= next_;
}

void ProgressLine::suppress() {
    progress_is_suppressed = true;
}

void ProgressLine::show(const std::string& text) {
    constexpr std::chrono::milliseconds interval(200);
    std::cerr << erase_line + text;
    progress_is_shown = true;
    next_ = Time::now() + interval;
}

void ProgressLine::clear() {
    if (progress_is_shown) {
        std::cerr << erase_line;
        progress_is_shown = false;
    }
}

void catch_stop_signals() {
    struct sigaction action{};
    action.sa_handler = [](int signal) { caught = signal; };
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        sigaction(signal, &action, nullptr);
    }
}

int caught_stop_signal() {
    return caught;
}

}  // namespace pmusim
