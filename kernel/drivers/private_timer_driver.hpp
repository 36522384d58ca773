#pragma once

#include "devices/timers/private_timer_registers.hpp"
#include "kernel/drivers/timer_driver.hpp"

namespace pmusim {

class PrivateTimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 15;
        cpu.write_device(address_of(private_timer::COUNTER), ticks_in(delay, fewest_ticks, low_mask(32)));
        cpu.write_device(address_of(private_timer::CONTROL),
                         private_timer::CONTROL_ENABLE | private_timer::CONTROL_IRQ_ENABLE);
    }

    void disarm(Processor& cpu) override { cpu.write_device(address_of(private_timer::CONTROL), 0); }

    bool acknowledge(Processor& cpu) override {
        cpu.write_device(address_of(private_timer::INTERRUPT_STATUS), private_timer::INTERRUPT_STATUS_EVENT);
        return true;
    }
};

}  // namespace pmusim
