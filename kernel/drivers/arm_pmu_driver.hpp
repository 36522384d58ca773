#pragma once

#include "kernel/drivers/counter_driver.hpp"

namespace pmusim {

/// What the ARMv7 and arm64 drivers have in common: counters that flag their wrap, under one master enable.
class ArmPmuDriver : public CounterDriver {
public:
    /// The registers that both architectures have.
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

    bool handle_interrupt(CpuServices& cpu, OverflowHandler& handler) final;
    bool accepts_group(std::span<PerfEvent* const> members) const final;
    bool times_its_handler() const final { return true; }
    void pause(CpuServices& cpu) final;
    void resume(CpuServices& cpu) final;

protected:
    static constexpr unsigned word_bits = 32;
    static constexpr unsigned long_bits = 64;
    static constexpr u64 longest_period = low_mask(long_bits - 1);

    /// As a mask.
    u32 event_counters() const { return event_counters_; }

    void reset(Processor& cpu) override;
    /// The last step of a reset. It does what the kernel modules for that purpose do, if the board asks.
    void open_to_user_mode(Processor& cpu) const;
    void enable(Processor& cpu, const PerfEvent& event) final;
    void disable(Processor& cpu, const PerfEvent& event) final;
    void load(Processor& cpu, PerfEvent& event) final;
    u64 read_growth(Processor& cpu, PerfEvent& event, bool flagged_overflow) final;

    /// Whether the event is counted in 64 bits where it is now.
    virtual bool counts_long(const PerfEvent& event) const = 0;
    virtual bool pauses_in_handler() const = 0;
    virtual u64 read_count(Processor& cpu, const PerfEvent& event) const = 0;
    virtual void write_count(Processor& cpu, const PerfEvent& event, u64 value) const = 0;
    /// Always follows write_count().
    virtual void write_type(Processor& cpu, const PerfEvent& event) const = 0;

private:
    void set_master_enable(Processor& cpu, bool enabled) const;
    void set_up_cti_once(Processor& cpu);

    ControlRegisters registers_;
    u32 event_counters_ = 0;
    /// A bit for each CPU.
    u32 ctis_set_up_ = 0;
};

}  // namespace pmusim
