#include "devices/serial/pl011.hpp"

#include "base/primecell.hpp"
#include "devices/serial/uart_registers.hpp"

namespace pmusim {
namespace {

using namespace pl011;

constexpr u32 input_interrupts = INT_RX | INT_RX_TIMEOUT;

}  // namespace

Pl011::Pl011(const sc_core::sc_module_name& name)
    : Uart(name),
      table_({Subsystem::bus, basename()}, primecell::window_size, registers(),
             {.after_write = [this] { update_irq(); }}) {}

std::vector<Register> Pl011::registers() {
    const auto configure = [this](const auto&) { note_configured(); };
    // clang-format off
    return {
        {.name = "UARTDR", .offset = UARTDR, .read_has_side_effect = true,
         .read = [this](const auto&) { return read_fifo(); },
         .write = [this](const auto& access) {
             send(access.value);
             latched_ |= INT_TX;
         }},
        {.name = "UARTFR", .offset = UARTFR, .read_has_side_effect = true,
         .read = [this](const auto&) { return read_flags(); }},
        {.name = "UARTIBRD", .offset = UARTIBRD, .writable = low_mask(16), .storage = &integer_divisor_},
        {.name = "UARTFBRD", .offset = UARTFBRD, .writable = low_mask(6), .storage = &fractional_divisor_},
        {.name = "UARTLCR_H", .offset = UARTLCR_H, .writable = low_mask(8), .storage = &line_control_,
         .write = configure},
        {.name = "UARTCR", .offset = UARTCR, .reset = CR_TXE | CR_RXE, .writable = low_mask(16),
         .storage = &control_, .write = configure},
        {.name = "UARTIFLS", .offset = UARTIFLS, .reset = IFLS_HALF_FULL, .writable = low_mask(6),
         .storage = &fifo_levels_},
        {.name = "UARTIMSC", .offset = UARTIMSC, .writable = INT_ALL, .storage = &mask_},
        {.name = "UARTRIS", .offset = UARTRIS, .read = [this](const auto&) { return raw_interrupts(); }},
        {.name = "UARTMIS", .offset = UARTMIS,
         .read = [this](const auto&) { return raw_interrupts() & mask_; }},
        {.name = "UARTICR", .offset = UARTICR,
         .write = [this](const auto& access) { latched_ &= ~access.value; }},
        primecell::identification(peripheral_id),
    };
    // clang-format on
}

bool Pl011::interrupts_on_input() const {
    return (mask_ & input_interrupts) != 0;
}

u32 Pl011::read_flags() {
    note_status_read();
    return FR_CTS | FR_DSR | FR_DCD | FR_TXFE | (has_received() ? 0 : FR_RXFE);
}

u32 Pl011::raw_interrupts() const {
    return latched_ | (has_received() ? input_interrupts : 0);
}

}  // namespace pmusim
