#pragma once

#include <array>
#include <map>

#include "base/line_ports.hpp"
#include "base/system_registers.hpp"
#include "pmu/counter_bank.hpp"

namespace pmusim {

struct Armv7PmuSettings {
    /// Event counters, beside the cycle counter.
    unsigned counters = 6;
    u8 implementer = 0x41;
    u8 idcode = 0;
    /// By event number. A number that is missing counts nothing.
    std::map<u32, EventSet> events;
    /// Where the board's debug authentication permits counting. Elsewhere only the cycle counter runs, and
    /// PMCR.DP stops that too.
    Levels permitted;
};

/// The performance monitors of a Cortex-A8 or A9, which cannot filter by mode.
class Armv7Pmu final : public sc_core::sc_module, public EventConsumer, public SystemRegisters {
public:
    /// Does not call `source` until a counter is started.
    Armv7Pmu(const sc_core::sc_module_name& name, const EventSource& source, Armv7PmuSettings settings);

    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    /// Whether PMCR.X opens the event bus to a trace unit. Counting does not depend on it.
    bool exports_events() const;

    void catch_up() override;
    void add_allowances(Level level, Budget& budget) const override;

    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;

private:
    struct Row;
    static const Row* find(SystemRegister id);

    u32 event_counters() const { return static_cast<u32>(low_mask(settings_.counters)); }
    u32 all_counters() const;
    bool selection_exists() const { return selected_ < settings_.counters; }

    u32 read_control() const;
    void write_control(u32 value);
    void set_event(unsigned counter, u32 number);
    void software_increment(u32 counters, Level level);
    void update_irq();

    Armv7PmuSettings settings_;
    CounterBank bank_;
    OutputLine irq_{"irq"};
    u32 control_ = 0;
    u32 enabled_ = 0;
    u32 interrupt_enabled_ = 0;
    u32 selected_ = 0;
    u32 user_enable_ = 0;
    std::array<u32, CounterBank::capacity> event_numbers_{};
};

}  // namespace pmusim
