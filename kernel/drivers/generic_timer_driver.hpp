#pragma once

#include "devices/timers/generic_timer_registers.hpp"
#include "kernel/drivers/timer_driver.hpp"

namespace pmusim {

/// Uses the virtual timer, and opens the virtual count to user mode.
class GenericTimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    void start(Processor& cpu) override {
        cpu.write_system_register(generic_timer::CNTKCTL_EL1, generic_timer::CNTKCTL_EL0VCTEN);
    }

    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 15;
        cpu.write_system_register(generic_timer::CNTV_TVAL_EL0,
                                  ticks_in(delay, fewest_ticks, low_mask(generic_timer::tval_bits - 1)));
        cpu.write_system_register(generic_timer::CNTV_CTL_EL0, generic_timer::CTL_ENABLE);
    }

    void disarm(Processor& cpu) override { cpu.write_system_register(generic_timer::CNTV_CTL_EL0, 0); }

    // There is no flag to clear, so the line is masked until the timer is armed again.
    bool acknowledge(Processor& cpu) override {
        const u64 control = cpu.read_system_register(generic_timer::CNTV_CTL_EL0);
        if ((control & generic_timer::CTL_ISTATUS) == 0) {
            return false;
        }
        cpu.write_system_register(generic_timer::CNTV_CTL_EL0, control | generic_timer::CTL_IMASK);
        return true;
    }
};

}  // namespace pmusim
