#include "sim/boot/host_input.hpp"

#include <array>
#include <cerrno>
#include <cstdio>

#include <poll.h>
#include <unistd.h>

namespace pmusim {
namespace {

/// If a pipe stays silent for longer than this, its writer is taken to be waiting for the guest, and the
/// input becomes live.
constexpr HostInput::Milliseconds pipe_timeout(1000);

bool is_in_background() {
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

}  // namespace

HostInput::HostInput() {
    termios mode{};
    if (tcgetattr(STDIN_FILENO, &mode) != 0) {
        return;
    }
    // A background job that uses its terminal is stopped by SIGTTIN or SIGTTOU.
    if (is_in_background()) {
        has_ended_ = true;
        return;
    }
    saved_ = mode;
    is_live_ = true;
    cfmakeraw(&mode);
    // Firmware often ends its lines with a line feed alone, and so do pmusim's messages.
    mode.c_oflag = saved_->c_oflag;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

HostInput::~HostInput() {
    if (saved_) {
        tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
    }
}

std::string HostInput::read(Milliseconds wait) {
    if (has_ended_) {
        return "";
    }
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, static_cast<int>((is_live_ ? wait : pipe_timeout).count())) <= 0) {
        is_live_ = true;
        return "";
    }
    std::array<char, BUFSIZ> bytes{};
    const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count <= 0) {
        has_ended_ = count == 0 || (errno != EINTR && errno != EAGAIN);
        return "";
    }
    return {bytes.data(), static_cast<std::size_t>(count)};
}

}  // namespace pmusim
