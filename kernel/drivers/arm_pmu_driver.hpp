#pragma once

#include "kernel/drivers/counter_driver.hpp"

namespace pmusim {

/// The ARMv7 and arm64 drivers share this code for counters that flag their overflow and have one master
/// enable. Models Linux's drivers/perf/arm_pmu.c, and what the two drivers do alike.
class ArmPmuDriver : public CounterDriver {
public:
    /// Both architectures have these registers, under different encodings.
    struct ControlRegisters {
        SystemRegister control;
        SystemRegister enable_set;
        SystemRegister enable_clear;
        SystemRegister interrupt_set;
        SystemRegister interrupt_clear;
        SystemRegister overflow_clear;
        SystemRegister user_enable;
    };

    ArmPmuDriver(PmuDriverSettings settings, Platform::Pmu pmu, const ControlRegisters& registers);

    /// Models Linux's `armv7pmu_handle_irq` and `armv8pmu_handle_irq`.
    bool handle_interrupt(CpuServices& cpu, OverflowHandler& handler) final;
    /// Models Linux's `validate_group`.
    bool accepts_group(std::span<PerfEvent* const> members) const final;
    /// Linux's `armpmu_dispatch_irq` times the handler.
    bool times_its_handler() const final { return true; }
    /// Models Linux's `armpmu_disable`.
    void pause(CpuServices& cpu) final;
    /// Models Linux's `armpmu_enable`.
    void resume(CpuServices& cpu) final;

protected:
    static constexpr unsigned word_bits = 32;
    static constexpr unsigned long_bits = 64;
    static constexpr u64 longest_period = low_mask(long_bits - 1);

    /// Returns the mask of the event counters, which leaves out the cycle counter.
    u32 event_counters() const { return event_counters_; }

    /// Models Linux's `armv7pmu_reset` and `armv8pmu_reset`.
    void reset(Processor& cpu) override;
    /// Lets user mode access the PMU if the board asks for that, as the last step of a reset. It models the
    /// out-of-tree modules that set PMUSERENR, and no function of Linux. They do that once, so later resets
    /// leave it out.
    void open_to_user_mode(Processor& cpu);
    /// Models Linux's `armv7pmu_enable_event` and `armv8pmu_enable_event`.
    void enable(Processor& cpu, const PerfEvent& event) final;
    /// Models Linux's `armv7pmu_disable_event` and `armv8pmu_disable_event`.
    void disable(Processor& cpu, const PerfEvent& event) final;
    /// Models the second half of Linux's `armpmu_event_set_period`.
    void load(Processor& cpu, PerfEvent& event) final;
    /// Models the subtraction in Linux's `armpmu_event_update`.
    u64 read_growth(Processor& cpu, PerfEvent& event, bool flagged_overflow) final;

    /// Returns whether the event counts in 64 bits on the counters that it has now.
    virtual bool counts_long(const PerfEvent& event) const = 0;
    /// Returns whether the interrupt handler stops the PMU while it handles the overflows.
    virtual bool pauses_in_handler() const = 0;
    virtual u64 read_count(Processor& cpu, const PerfEvent& event) const = 0;
    virtual void write_count(Processor& cpu, const PerfEvent& event, u64 value) const = 0;
    /// Writes the event's code and filter. It may rely on write_count() having been called just before.
    virtual void write_type(Processor& cpu, const PerfEvent& event) const = 0;

private:
    /// Writes PMCR.E. Models Linux's `armv7pmu_start` and `armv7pmu_stop`, and their `armv8pmu_` twins.
    void set_master_enable(Processor& cpu, bool enabled) const;
    /// Opens this CPU's CTI route if it has one and that is still closed. It models the OMAP4 patches for the
    /// PMU, and has no counterpart in Linux 6.1.
    void set_up_cti_once(Processor& cpu);

    ControlRegisters registers_;
    u32 event_counters_ = 0;
    /// Bit n is set once CPU n's CTI has been set up.
    u32 ctis_set_up_ = 0;
    /// Bit n is set once CPU n's PMU has been opened to user mode.
    u32 opened_to_user_mode_ = 0;
};

}  // namespace pmusim
