#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <termios.h>

namespace pmusim {

/// Reads the host's standard input. A terminal is in raw mode for the lifetime of this object.
class HostInput {
public:
    using Milliseconds = std::chrono::milliseconds;

    HostInput();
    ~HostInput();
    HostInput(const HostInput&) = delete;
    HostInput& operator=(const HostInput&) = delete;

    bool is_terminal() const { return saved_.has_value(); }
    bool has_ended() const { return has_ended_; }
    /// Returns whether input is live: its bytes arrive when a user or a program writes them, and are not
    /// simply there when they are wanted.
    bool is_live() const { return is_live_; }

    /// Returns the next bytes, if any. It waits no longer than `wait` for live input.
    std::string read(Milliseconds wait = {});

private:
    std::optional<termios> saved_;
    bool is_live_ = false;
    bool has_ended_ = false;
};

}  // namespace pmusim
