#pragma once

#include <algorithm>

#include "interrupts/omap_gp_timer_registers.hpp"
#include "kernel/platform.hpp"
#include "kernel/time/event_timer.hpp"

namespace pmusim {

class OmapGpTimerDriver final : public EventTimer {
public:
    explicit OmapGpTimerDriver(const Platform::Timer& timer) : timer_(timer) {}

    u32 line() const override { return timer_.interrupt; }

    void start(Processor& cpu) override {
        cpu.write_device(timer_.address + omap_gp_timer::TIER, omap_gp_timer::OVF_IT);
    }

    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 3;
        const u64 ticks = scale_rounding_up(delay, timer_.hz, nanoseconds_per_second);
        cpu.write_device(timer_.address + omap_gp_timer::TCRR,
                         omap_gp_timer::count_range - std::clamp(ticks, fewest_ticks, low_mask(32)));
        cpu.write_device(timer_.address + omap_gp_timer::TCLR, omap_gp_timer::TCLR_ST);
    }

    void disarm(Processor& cpu) override { cpu.write_device(timer_.address + omap_gp_timer::TCLR, 0); }

    bool acknowledge(Processor& cpu) override {
        cpu.write_device(timer_.address + omap_gp_timer::TISR, omap_gp_timer::OVF_IT);
        return true;
    }

private:
    Platform::Timer timer_;
};

}  // namespace pmusim
