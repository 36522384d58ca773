#pragma once

#include <deque>
#include <string>
#include <utility>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"

namespace pmusim {

/// This base class connects a UART to the console. Sending a byte takes no time. An incoming byte stays in
/// input() until software reads it, so none is lost to an overrun or when a driver flushes the FIFO.
class Uart : public sc_core::sc_module {
public:
    static constexpr std::size_t fifo_size = 16;

    virtual RegisterSocket& socket() = 0;
    sc_core::sc_out<bool>& irq() { return irq_.port(); }

    /// Returns the bytes that software has sent since the last call.
    std::string take_output() { return std::exchange(output_, {}); }

    std::deque<char>& input() { return input_; }
    /// Returns whether software has enabled the receive interrupt.
    virtual bool interrupts_on_input() const = 0;
    /// Returns whether software has enabled the receive interrupt, or has read the status more than once
    /// since it last configured the UART.
    bool listens() const { return interrupts_on_input() || status_reads_ > 1; }
    bool has_received() const { return received_ != 0; }
    /// Makes the first `count` bytes of input() visible in the receive FIFO.
    void receive(std::size_t count) {
        received_ = count;
        update_irq();
    }

protected:
    explicit Uart(const sc_core::sc_module_name& name) : sc_module(name) {}

    virtual bool requests_interrupt() const = 0;
    void update_irq() { irq_.drive(requests_interrupt()); }

    void send(u32 byte) { output_ += static_cast<char>(byte); }
    void note_status_read() { ++status_reads_; }
    /// A driver flushes the FIFO after it has configured the UART. Unless the receive interrupt is enabled,
    /// this takes the bytes out of the FIFO beforehand, and leaves them in input() for later.
    void note_configured() {
        if (!interrupts_on_input()) {
            status_reads_ = 0;
            received_ = 0;
        }
    }
    u8 read_fifo() {
        if (!has_received()) {
            return 0;
        }
        const char byte = input_.front();
        input_.pop_front();
        receive(received_ - 1);
        return byte;
    }

private:
    OutputLine irq_{"irq"};
    std::string output_;
    std::deque<char> input_;
    std::size_t received_ = 0;
    u64 status_reads_ = 0;
};

}  // namespace pmusim
