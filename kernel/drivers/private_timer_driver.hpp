#pragma once

#include "devices/timers/private_timer_registers.hpp"
#include "kernel/drivers/timer_driver.hpp"

namespace pmusim {

/// Drives the Cortex-A9's private timer. Models Linux's arch/arm/kernel/smp_twd.c.
class PrivateTimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    /// Models Linux's `twd_set_next_event`.
    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 min_ticks = 15;
        cpu.write_device(address_of(private_timer::COUNTER), ticks_in(delay, min_ticks, low_mask(32)));
        cpu.write_device(address_of(private_timer::CONTROL),
                         private_timer::CONTROL_ENABLE | private_timer::CONTROL_IRQ_ENABLE);
    }

    /// Models Linux's `twd_shutdown`.
    void disarm(Processor& cpu) override { cpu.write_device(address_of(private_timer::CONTROL), 0); }

    /// Models Linux's `twd_timer_ack`.
    bool acknowledge(Processor& cpu) override {
        cpu.write_device(address_of(private_timer::INTERRUPT_STATUS), private_timer::INTERRUPT_STATUS_EVENT);
        return true;
    }
};

}  // namespace pmusim
