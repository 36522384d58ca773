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

}  // namespace

void tell(const std::string& text) {
    const std::string shown = printable(text);
    std::cerr.clear();
    if (!(std::cerr << shown) && errno != EPIPE && errno != EBADF) {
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

void ProgressLine::show(const std::string& text) {
    constexpr std::chrono::milliseconds interval(200);
    std::cerr << erase_line + text;
    shown_ = true;
    next_ = Time::now() + interval;
}

void ProgressLine::clear() {
    if (shown_) {
        std::cerr << erase_line;
        shown_ = false;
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
