#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_table.hpp"
#include "pmu/inspection.hpp"
#include "pmu/overflow_errata.hpp"

namespace pmusim {

struct ArmPmuSettings {
    /// If this is set, the PMU is PMUv3, with AArch64's registers. Otherwise it is PMUv1, which has CP15
    /// registers and cannot filter by mode.
    bool version3 = false;
    /// The PMU has this many event counters, as well as the cycle counter.
    unsigned counters = 6;
    u8 implementer = 0x41;
    u8 idcode = 0;
    /// This maps each event number to the events that it counts. A number that is missing counts nothing.
    std::map<u32, EventSet> events;
    /// PMCEID0_EL0 shows the low word of this, and PMCEID1_EL0 the high word.
    u64 common_events = 0;
    /// The board's debug authentication permits counting at these levels. At the others only the cycle
    /// counter runs, and PMCR.DP stops that too.
    Levels permitted;
    OverflowErrataSettings errata;
};

/// Models the performance monitors of a Cortex-A8, A9 or A53. The core is in the non-secure state and never
/// above EL1.
class ArmPmu final : public sc_core::sc_module,
                     public EventConsumer,
                     public SystemRegisters,
                     public InspectablePmu {
public:
    /// The constructor does not call `source`, which may still be under construction. `cpu` is only for the
    /// log.
    ArmPmu(const sc_core::sc_module_name& name, const EventSource& source, ArmPmuSettings settings,
           std::optional<unsigned> cpu = std::nullopt);

    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    /// Returns whether PMCR.X opens the event bus to a trace unit. Counting does not depend on it.
    bool exports_events() const;
    /// Gives every register its reset value, as after a loss of power. The manuals leave most of those values
    /// unknown, and here they are zero.
    void reset();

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
    /// Returns whichever of the two encodings this PMU has.
    SystemRegister encoding(SystemRegister cp15, SystemRegister aarch64) const {
        return settings_.version3 ? aarch64 : cp15;
    }
    SystemRegister count_encoding(unsigned counter) const;
    std::vector<Register> registers();

    u32 event_counters() const { return static_cast<u32>(low_mask(settings_.counters)); }
    bool has_type(unsigned counter) const;
    unsigned cycle_counter_width() const;

    void clear_registers();
    u32 read_control() const;
    void write_control(u32 value);
    void write_type(unsigned counter, u32 value);
    void write_count(unsigned counter, u64 value);
    void write_selected_type(u32 value);
    void write_selected_count(u64 value);
    void configure_cycle_counter();
    void software_increment(u32 counters, Level level);
    void advance_counters();
    void finish_write();
    void update_irq();
    /// `lost` has the counters whose flag an erratum withholds.
    void log_overflows(u32 counters, u32 lost) const;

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
    /// The write in progress has given these counters a new value, so no erratum can affect them.
    u32 loaded_ = 0;
    RegisterTable table_;
};

}  // namespace pmusim
