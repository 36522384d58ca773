#pragma once

#include <algorithm>
#include <functional>

#include "interrupts/mips_cp0_registers.hpp"
#include "kernel/common/platform.hpp"
#include "kernel/common/settings.hpp"
#include "tests/kernel/fake_cpu.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {

// These are ARM's event numbers. The MIPS tests give them the same meanings.
inline constexpr u32 instructions_code = 0x08;
inline constexpr u32 cycles_code = 0x11;

inline std::map<u32, EventSet> pmu_events() {
    return {{instructions_code, set_of(Event::instructions)}, {cycles_code, set_of(Event::cycles)}};
}

inline Platform::Pmu pmu_description() {
    return {.name = "the PMU", .interrupts = {23}, .modelled_events = pmu_events()};
}

/// Linux's ARM drivers load a 32-bit counter for at most half its range, so that a late interrupt still
/// finds it short of a second wrap.
inline PmuDriverSettings arm_driver_settings() {
    return {.period_cap = low_mask(31), .counting_period = low_mask(31)};
}

inline EventAttributes raw_event(u32 code, u64 period = 0) {
    return {.type = EventAttributes::Type::raw, .config = code, .period = period};
}

/// A fake CPU with a real PMU model behind its system registers.
template <typename Pmu>
class PmuCpu final : public FakeCpu {
public:
    template <typename PmuSettings>
    explicit PmuCpu(const PmuSettings& settings) : pmu_("pmu", *this, settings) {
        pmu_.irq().bind(irq_);
        settle();
    }

    u64 read_system_register(SystemRegister id) override {
        if (id == mips_cp0::Cause) {
            return interrupt_pending() ? mips_cp0::Cause_PCI : 0;
        }
        return pmu_.read_register(id, Level::kernel).value();
    }
    void write_system_register(SystemRegister id, u64 value) override {
        if (!pmu_.write_register(id, value, Level::kernel)) {
            throw std::logic_error("the PMU refused a write");
        }
    }
    bool interrupt_pending() override {
        settle();
        return irq_.read();
    }

    /// Lets cycles pass with interrupts masked.
    void execute_masked(u64 elapsed, Level level = Level::user) {
        advance(elapsed, level);
        pmu_.catch_up();
    }

    /// Lets cycles pass in user mode, and takes each interrupt in the cycle in which it is raised.
    void execute(u64 elapsed) {
        const u64 end = cycles() + elapsed;
        while (cycles() < end) {
            execute_masked(std::min(std::min(end, next_deadline()) - cycles(), events_until_overflow()));
            if (interrupt_pending()) {
                on_interrupt();
            }
            expire_timers();
        }
    }

    std::function<void()> on_interrupt;

private:
    /// No event happens more than once a cycle, so this many cycles cannot run past an overflow.
    u64 events_until_overflow() const {
        Budget budget;
        pmu_.add_allowances(Level::user, budget);
        return budget.empty() ? never : std::ranges::min(budget, {}, &Allowance::remaining).remaining;
    }

    Pmu pmu_;
    Line irq_{"irq"};
};

}  // namespace pmusim::test
