#include "devices/serial/uart16550.hpp"

#include "devices/serial/uart_registers.hpp"

namespace pmusim {
namespace {

using namespace uart16550;

constexpr u32 byte = low_mask(8);

}  // namespace

Uart16550::Uart16550(const sc_core::sc_module_name& name)
    : Uart(name),
      table_({Subsystem::bus, basename()}, window_size, registers(),
             {.after_write = [this] { update_irq(); }}) {}

std::vector<Register> Uart16550::registers() {
    const auto configure = [this](const auto&) { note_configured(); };
    // clang-format off
    return {
        {.name = "RHR/THR", .offset = RHR, .writable = byte, .read_has_side_effect = true,
         .read = [this](const auto&) { return shows_divisor() ? divisor_low_ : read_fifo(); },
         .write = [this](const auto& access) { write_data(access.value); }},
        {.name = "IER", .offset = IER, .writable = byte,
         .read = [this](const auto&) { return shows_divisor() ? divisor_high_ : enables_; },
         .write = [this](const auto& access) { write_enables(access.value); }},
        {.name = "IIR/FCR", .offset = IIR, .storage = &fifo_control_, .read_has_side_effect = true,
         .read = [this](const auto&) { return identify_interrupt(); }, .write = configure},
        {.name = "LCR", .offset = LCR, .writable = byte, .storage = &line_control_, .write = configure},
        {.name = "MCR", .offset = MCR, .writable = byte, .storage = &modem_control_},
        {.name = "LSR", .offset = LSR, .read_has_side_effect = true,
         .read = [this](const auto&) { return read_line_status(); }},
        {.name = "MSR", .offset = MSR, .reset = MSR_CTS | MSR_DSR | MSR_DCD},
        {.name = "SPR", .offset = SPR, .writable = byte, .storage = &scratch_},
        {.name = "MDR1", .offset = MDR1, .writable = byte, .storage = &mode_},
        {.name = "SYSS", .offset = SYSS, .reset = SYSS_RESETDONE},
    };
    // clang-format on
}

bool Uart16550::shows_divisor() const {
    return (line_control_ & LCR_DLAB) != 0;
}

bool Uart16550::interrupts_on_input() const {
    return (enables_ & IER_RHR) != 0;
}

void Uart16550::write_data(u32 value) {
    if (shows_divisor()) {
        divisor_low_ = value;
        return;
    }
    send(value);
    transmitter_emptied_ = true;
}

void Uart16550::write_enables(u32 value) {
    if (shows_divisor()) {
        divisor_high_ = value;
        return;
    }
    transmitter_emptied_ = transmitter_emptied_ || (value & ~enables_ & IER_THR) != 0;
    enables_ = value & IER_ALL;
}

u32 Uart16550::pending_interrupt() const {
    if (interrupts_on_input() && has_received()) {
        return IIR_RHR;
    }
    return (enables_ & IER_THR) != 0 && transmitter_emptied_ ? IIR_THR : IIR_NONE;
}

bool Uart16550::requests_interrupt() const {
    return pending_interrupt() != IIR_NONE;
}

u32 Uart16550::identify_interrupt() {
    const u32 interrupt = pending_interrupt();
    if (interrupt == IIR_THR) {
        transmitter_emptied_ = false;
        update_irq();
    }
    return interrupt | ((fifo_control_ & FCR_FIFO_EN) != 0 ? IIR_FIFOS : 0);
}

u32 Uart16550::read_line_status() {
    note_status_read();
    return LSR_THRE | LSR_TEMT | (has_received() ? LSR_DR : 0);
}

}  // namespace pmusim
