#pragma once

#include "devices/serial/uart.hpp"
#include "sim/boot/host_input.hpp"

namespace pmusim {

/// Connects a UART to the host's standard input and output. It acts only when it is called, between steps of
/// the simulation, so the guest's own timing decides when input that is not live arrives (see
/// HostInput::is_live).
class Console {
public:
    /// One call of serve_input() waits no longer than this for live input.
    static constexpr Picoseconds longest_host_wait = picoseconds_per_second;

    explicit Console(Uart& uart) : uart_(uart) {}

    bool is_terminal() const { return host_.is_terminal(); }
    /// Returns whether the user has typed the keys that end the run.
    bool wants_to_quit() const { return wants_to_quit_; }
    /// Returns whether input may still raise the UART's interrupt.
    bool can_interrupt() const;

    /// Writes the UART's output to standard output, and throws if that fails.
    void flush();
    /// Passes input to the UART. `idle_until` is when the machine next does anything without input, which is
    /// now unless every core is asleep. While the user may type, idle time passes no faster than on the host.
    void serve_input(Picoseconds now, Picoseconds idle_until);
    /// Queues what has been typed at a terminal, without passing it to the UART's FIFO yet.
    void take_keys();

private:
    void fetch(HostInput::Milliseconds wait);
    void take_key(char key);
    void note_activity(Picoseconds now, bool is_idle);
    bool is_ready_for_a_line(Picoseconds now, Picoseconds idle_until) const;
    void feed_uart(Picoseconds now, Picoseconds idle_until);

    Uart& uart_;
    HostInput host_;
    bool after_escape_ = false;
    bool wants_to_quit_ = false;

    bool is_within_a_line_ = false;
    Picoseconds idle_since_ = 0;
    Picoseconds waiting_since_ = 0;
    /// This is when the guest first enabled the receive interrupt.
    Picoseconds start_up_time_ = never;
};

}  // namespace pmusim
