#pragma once

#include "devices/timers/omap_gp_timer_registers.hpp"
#include "kernel/drivers/timer_driver.hpp"

namespace pmusim {

/// Drives an OMAP general-purpose timer. Models Linux's drivers/clocksource/timer-ti-dm-systimer.c.
class OmapGpTimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    /// Enables the overflow interrupt, as Linux's `dmtimer_clkevt_init_common` does.
    void start(Processor& cpu) override {
        cpu.write_device(address_of(omap_gp_timer::TIER), omap_gp_timer::OVF_IT);
    }

    /// Models Linux's `dmtimer_set_next_event`.
    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 min_ticks = 3;
        cpu.write_device(address_of(omap_gp_timer::TCRR),
                         omap_gp_timer::count_range - ticks_in(delay, min_ticks, low_mask(32)));
        cpu.write_device(address_of(omap_gp_timer::TCLR), omap_gp_timer::TCLR_ST);
    }

    /// Models Linux's `dmtimer_clockevent_shutdown`.
    void disarm(Processor& cpu) override { cpu.write_device(address_of(omap_gp_timer::TCLR), 0); }

    /// Models Linux's `dmtimer_clockevent_interrupt`.
    bool acknowledge(Processor& cpu) override {
        cpu.write_device(address_of(omap_gp_timer::TISR), omap_gp_timer::OVF_IT);
        return true;
    }
};

}  // namespace pmusim
