#pragma once

#include <deque>
#include <string>
#include <utility>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"

namespace pmusim {

/// What every UART shares: the far end of its wire. A byte is sent in no time. One that is to be received
/// stays in input() until software reads it, so none is lost to an overrun or to a driver's clearing up.
class Uart : public sc_core::sc_module {
public:
    static constexpr std::size_t fifo_size = 16;

    virtual RegisterSocket& socket() = 0;
    sc_core::sc_out<bool>& irq() { return irq_.port(); }

    /// What was sent since the last call.
    std::string take_output() { return std::exchange(output_, {}); }

    std::deque<char>& input() { return input_; }
    virtual bool interrupts_on_input() const = 0;
    /// Whether software has the receive interrupt on, or has polled since it last set the UART up.
    bool listens() const { return interrupts_on_input() || status_reads_ > 1; }
    bool has_received() const { return received_ != 0; }
    /// Shows the first `count` bytes of input() in the FIFO.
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
    /// A driver empties the FIFO after it has set the UART up, so the bytes go back to wait.
    void note_set_up() {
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
