#pragma once

#include <algorithm>

#include "interrupts/generic_timer_registers.hpp"
#include "kernel/platform.hpp"
#include "kernel/time/event_timer.hpp"

namespace pmusim {

/// Uses the virtual timer, and opens the virtual count to user mode.
class GenericTimerDriver final : public EventTimer {
public:
    explicit GenericTimerDriver(const Platform::Timer& timer) : timer_(timer) {}

    u32 line() const override { return timer_.interrupt; }

    void start(Processor& cpu) override {
        cpu.write_system_register(generic_timer::CNTKCTL_EL1, generic_timer::CNTKCTL_EL0VCTEN);
    }

    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 15;
        const u64 ticks = scale_rounding_up(delay, timer_.hz, nanoseconds_per_second);
        cpu.write_system_register(generic_timer::CNTV_TVAL_EL0,
                                  std::clamp(ticks, fewest_ticks, low_mask(generic_timer::tval_bits - 1)));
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

private:
    Platform::Timer timer_;
};

}  // namespace pmusim
