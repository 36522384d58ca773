#pragma once

#include <algorithm>

#include "interrupts/private_timer_registers.hpp"
#include "kernel/platform.hpp"
#include "kernel/time/event_timer.hpp"

namespace pmusim {

class PrivateTimerDriver final : public EventTimer {
public:
    explicit PrivateTimerDriver(const Platform::Timer& timer) : timer_(timer) {}

    u32 line() const override { return timer_.interrupt; }

    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 15;
        const u64 ticks = scale_rounding_up(delay, timer_.hz, nanoseconds_per_second);
        cpu.write_device(timer_.address + private_timer::COUNTER,
                         std::clamp(ticks, fewest_ticks, low_mask(32)));
        cpu.write_device(timer_.address + private_timer::CONTROL,
                         private_timer::CONTROL_ENABLE | private_timer::CONTROL_IRQ_ENABLE);
    }

    void disarm(Processor& cpu) override { cpu.write_device(timer_.address + private_timer::CONTROL, 0); }

    bool acknowledge(Processor& cpu) override {
        cpu.write_device(timer_.address + private_timer::INTERRUPT_STATUS,
                         private_timer::INTERRUPT_STATUS_EVENT);
        return true;
    }

private:
    Platform::Timer timer_;
};

}  // namespace pmusim
