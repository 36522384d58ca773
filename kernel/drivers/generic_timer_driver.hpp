#pragma once

#include "devices/timers/generic_timer_registers.hpp"
#include "kernel/drivers/timer_driver.hpp"

namespace pmusim {

/// Drives the virtual timer of ARM's generic timer. Models Linux's drivers/clocksource/arm_arch_timer.c.
class GenericTimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    /// Lets user mode read the virtual count. Models Linux's `arch_counter_set_user_access`.
    void start(Processor& cpu) override {
        cpu.write_system_register(generic_timer::CNTKCTL_EL1, generic_timer::CNTKCTL_EL0VCTEN);
    }

    /// Models Linux's `arch_timer_set_next_event_virt`.
    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 min_ticks = 15;
        cpu.write_system_register(generic_timer::CNTV_TVAL_EL0,
                                  ticks_in(delay, min_ticks, low_mask(generic_timer::tval_bits - 1)));
        cpu.write_system_register(generic_timer::CNTV_CTL_EL0, generic_timer::CTL_ENABLE);
    }

    /// Models Linux's `arch_timer_shutdown_virt`.
    void disarm(Processor& cpu) override { cpu.write_system_register(generic_timer::CNTV_CTL_EL0, 0); }

    /// There is no flag to clear, so the interrupt is masked until the timer is armed again. Models Linux's
    /// `arch_timer_handler_virt`.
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
