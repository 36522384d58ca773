#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_table.hpp"
#include "pmu/inspection.hpp"

namespace pmusim {

struct MipsPmuSettings {
    unsigned counters = 2;
    /// Wide counters have 64 bits instead of 32.
    bool wide = false;
    /// If this is set, event numbers have 7 bits, and odd counters give them meanings of their own.
    bool even_odd = false;
    /// This maps each event code to the events that it counts. A code that is missing counts nothing. See
    /// mips_pmu::odd_event for how codes relate to event numbers.
    std::map<u32, EventSet> events;
};

/// Models the performance counters of a 34K or an Octeon. There is no overflow flag: a counter requests its
/// interrupt for as long as its top bit is set.
///
/// All kernel code runs in kernel mode, so the EXL and S bits select nothing that ever happens. There is one
/// thread context, and so no thread filter.
class MipsPmu final : public sc_core::sc_module,
                      public EventConsumer,
                      public SystemRegisters,
                      public InspectablePmu {
public:
    /// The constructor does not call `source`, which may still be under construction. `cpu` is only for the
    /// log.
    MipsPmu(const sc_core::sc_module_name& name, const EventSource& source, MipsPmuSettings settings,
            std::optional<unsigned> cpu = std::nullopt);

    sc_core::sc_out<bool>& irq() { return irq_.port(); }

    void catch_up() override;
    void add_allowances(Level level, Budget& budget) const override;

    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;

    void watch(CounterWatcher watcher) override { bank_.watch(std::move(watcher)); }
    u32 all_counters() const override { return static_cast<u32>(low_mask(settings_.counters)); }
    u32 running_counters() const override { return bank_.running(); }
    RegisterValue count_register(unsigned counter) const override;
    std::vector<RegisterValue> interrupt_registers(unsigned counter) const override;
    std::vector<RegisterValue> all_registers() const override;

private:
    std::vector<Register> registers();
    u32 read_control(unsigned counter) const;
    void write_control(unsigned counter, u32 value);
    void advance_counters();
    void update_irq();

    MipsPmuSettings settings_;
    unsigned width_;
    CounterBank bank_;
    OutputLine irq_{"irq"};
    std::vector<u32> controls_;
    RegisterTable table_;
};

}  // namespace pmusim
