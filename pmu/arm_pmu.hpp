#pragma once

#include <array>
#include <map>

#include "base/line_ports.hpp"
#include "base/system_registers.hpp"
#include "pmu/inspection.hpp"
#include "pmu/overflow_errata.hpp"

namespace pmusim {

struct ArmPmuSettings {
    /// PMUv3 behind AArch64's registers. If not, PMUv1 behind CP15, which cannot filter by mode.
    bool version3 = false;
    /// Event counters, beside the cycle counter.
    unsigned counters = 6;
    u8 implementer = 0x41;
    u8 idcode = 0;
    /// By event number. A number that is missing counts nothing.
    std::map<u32, EventSet> events;
    /// PMCEID1 above PMCEID0.
    u64 common_events = 0;
    /// Where the board's debug authentication permits counting. Elsewhere only the cycle counter runs, and
    /// PMCR.DP stops that too.
    Levels permitted;
    OverflowErrataSettings errata;
};

/// The performance monitors of a Cortex-A8, A9 or A53. The core is in the non-secure state and never above
/// EL1.
class ArmPmu final : public sc_core::sc_module,
                     public EventConsumer,
                     public SystemRegisters,
                     public InspectablePmu {
public:
    /// Does not call `source`.
    ArmPmu(const sc_core::sc_module_name& name, const EventSource& source, ArmPmuSettings settings);

    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    /// Whether PMCR.X opens the event bus to a trace unit. Counting does not depend on it.
    bool exports_events() const;

    void catch_up() override;
    void add_allowances(Level level, Budget& budget) const override;

    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;

    void watch(CounterWatcher watcher) override { bank_.watch(std::move(watcher)); }
    u32 all_counters() const override;
    u32 running_counters() const override { return bank_.running(); }
    RegisterValue count_register(unsigned counter) const override;
    std::vector<RegisterValue> interrupt_registers(unsigned counter) const override;
    std::vector<RegisterValue> all_registers() const override;

private:
    struct Row;
    struct Access {
        /// Null if there is no such register.
        const Row* row = nullptr;
        /// The one that PMSELR selects, or that the register's name gives.
        unsigned counter = 0;
        Level level = Level::kernel;
    };

    static const Row* find(SystemRegister id);
    Access decode(SystemRegister id, Level level) const;
    bool allows(Level level, u32 user_enables) const;

    u32 event_counters() const { return static_cast<u32>(low_mask(settings_.counters)); }
    bool has_type(unsigned counter) const;

    u32 read_control() const;
    void write_control(u32 value);
    void write_user_enable(u32 value);
    void write_type(unsigned counter, u32 value);
    void write_count(unsigned counter, u64 value);
    void configure_cycle_counter();
    void software_increment(u32 counters, Level level);
    void advance_counters();
    void update_irq();

    ArmPmuSettings settings_;
    CounterBank bank_;
    OverflowErrata errata_;
    OutputLine irq_{"irq"};
    u32 control_ = 0;
    u32 enabled_ = 0;
    u32 interrupt_enabled_ = 0;
    u32 selected_ = 0;
    u32 user_enable_ = 0;
    std::array<u32, CounterBank::capacity> types_{};
    /// The counters that the write under way has given a new value.
    u32 loaded_ = 0;
};

}  // namespace pmusim
