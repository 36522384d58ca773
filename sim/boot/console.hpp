#pragma once

#include "devices/serial/uart.hpp"
#include "sim/boot/host_input.hpp"

namespace pmusim {

/// Joins a UART to the host's standard input and output. It acts only when called, between stretches of
/// simulation, so the guest's own timing decides when it gets input that is not live.
class Console {
public:
    /// In one call of serve_input().
    static constexpr Picoseconds longest_host_wait = picoseconds_per_second;

    explicit Console(Uart& uart) : uart_(uart) {}

    bool is_terminal() const { return host_.is_terminal(); }
    /// Whether somebody has typed the keys that end the run.
    bool wants_to_quit() const { return wants_to_quit_; }
    /// Whether input may yet raise the UART's line.
    bool can_interrupt() const;

    /// Throws if standard output fails.
    void flush();
    /// `idle_until` is when the machine will next do anything of itself: now, unless every core is asleep.
    /// While somebody may type, an idle time passes no faster than on the host.
    void serve_input(Picoseconds now, Picoseconds idle_until);
    /// Takes what has been typed at a terminal, and keeps it from the UART for now.
    void take_keys();

private:
    void fetch(HostInput::Milliseconds wait);
    void take_key(char key);
    void note_activity(Picoseconds now, bool is_idle);
    bool is_ready_for_a_line(Picoseconds now, Picoseconds idle_until) const;
    void type(Picoseconds now, Picoseconds idle_until);

    Uart& uart_;
    HostInput host_;
    bool after_escape_ = false;
    bool wants_to_quit_ = false;

    bool is_within_a_line_ = false;
    Picoseconds idle_since_ = 0;
    Picoseconds waiting_since_ = 0;
    /// When the guest first had the receive interrupt on.
    Picoseconds start_up_time_ = never;
};

}  // namespace pmusim
