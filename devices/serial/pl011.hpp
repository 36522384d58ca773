#pragma once

#include <vector>

#include "devices/serial/uart.hpp"

namespace pmusim {

/// Models ARM's PL011 UART. Like QEMU's model, it works whether or not software has enabled it.
class Pl011 final : public Uart {
public:
    explicit Pl011(const sc_core::sc_module_name& name);

    RegisterSocket& socket() override { return socket_; }
    bool interrupts_on_input() const override;

private:
    std::vector<Register> registers();
    u32 read_flags();
    u32 raw_interrupts() const;
    bool requests_interrupt() const override { return (raw_interrupts() & mask_) != 0; }

    u32 integer_divisor_ = 0;
    u32 fractional_divisor_ = 0;
    u32 line_control_ = 0;
    u32 control_ = 0;
    u32 fifo_levels_ = 0;
    u32 mask_ = 0;
    u32 latched_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
};

}  // namespace pmusim
