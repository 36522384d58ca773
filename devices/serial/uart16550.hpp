#pragma once

#include <vector>

#include "devices/serial/uart.hpp"

namespace pmusim {

/// Models a 16550 UART whose registers are a word apart, as in the OMAP. It works from reset, as if a boot
/// loader had configured it.
class Uart16550 final : public Uart {
public:
    explicit Uart16550(const sc_core::sc_module_name& name);

    RegisterSocket& socket() override { return socket_; }
    bool interrupts_on_input() const override;

private:
    std::vector<Register> registers();
    bool shows_divisor() const;
    void write_data(u32 value);
    void write_enables(u32 value);
    u32 pending_interrupt() const;
    u32 identify_interrupt();
    u32 read_line_status();
    bool requests_interrupt() const override;

    u32 divisor_low_ = 0;
    u32 divisor_high_ = 0;
    u32 enables_ = 0;
    u32 fifo_control_ = 0;
    u32 line_control_ = 0;
    u32 modem_control_ = 0;
    u32 scratch_ = 0;
    u32 mode_ = 0;
    /// This is the THR-empty interrupt. It stays pending until a read of IIR has reported it.
    bool transmitter_emptied_ = false;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
};

}  // namespace pmusim
