#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <termios.h>

namespace pmusim {

/// The host's standard input. A terminal is in raw mode for as long as this lasts.
class HostInput {
public:
    using Milliseconds = std::chrono::milliseconds;

    HostInput();
    ~HostInput();
    HostInput(const HostInput&) = delete;
    HostInput& operator=(const HostInput&) = delete;

    bool is_terminal() const { return saved_.has_value(); }
    bool has_ended() const { return has_ended_; }
    /// Whether bytes come when somebody writes them, rather than when they are wanted.
    bool is_live() const { return is_live_; }

    /// The next bytes. Live input is waited for no longer than `wait`.
    std::string read(Milliseconds wait = {});

private:
    std::optional<termios> saved_;
    bool is_live_ = false;
    bool has_ended_ = false;
};

}  // namespace pmusim
