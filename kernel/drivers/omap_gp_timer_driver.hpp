#pragma once

#include "devices/timers/omap_gp_timer_registers.hpp"
#include "kernel/drivers/timer_driver.hpp"

namespace pmusim {

class OmapGpTimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    void start(Processor& cpu) override {
        cpu.write_device(address_of(omap_gp_timer::TIER), omap_gp_timer::OVF_IT);
    }

    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 3;
        cpu.write_device(address_of(omap_gp_timer::TCRR),
                         omap_gp_timer::count_range - ticks_in(delay, fewest_ticks, low_mask(32)));
        cpu.write_device(address_of(omap_gp_timer::TCLR), omap_gp_timer::TCLR_ST);
    }

    void disarm(Processor& cpu) override { cpu.write_device(address_of(omap_gp_timer::TCLR), 0); }

    bool acknowledge(Processor& cpu) override {
        cpu.write_device(address_of(omap_gp_timer::TISR), omap_gp_timer::OVF_IT);
        return true;
    }
};

}  // namespace pmusim
