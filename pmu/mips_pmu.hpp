#pragma once

#include <map>
#include <vector>

#include "base/line_ports.hpp"
#include "base/system_registers.hpp"
#include "pmu/inspection.hpp"

namespace pmusim {

struct MipsPmuSettings {
    unsigned counters = 2;
    /// 64 bits instead of 32.
    bool wide = false;
    /// Event numbers have 7 bits, and odd counters give them meanings of their own.
    bool even_odd = false;
    /// By code. One that is missing counts nothing.
    std::map<u32, EventSet> events;
};

/// The performance counters of a 34K or an Octeon. There is no overflow flag: a counter asks for its
/// interrupt for as long as its top bit is set.
///
/// All kernel code runs in kernel mode, so the EXL and S bits select nothing that ever happens. There is one
/// thread context, and so no thread filter.
class MipsPmu final : public sc_core::sc_module,
                      public EventConsumer,
                      public SystemRegisters,
                      public InspectablePmu {
public:
    /// Does not call `source`.
    MipsPmu(const sc_core::sc_module_name& name, const EventSource& source, MipsPmuSettings settings);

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
    std::optional<unsigned> counter_of(SystemRegister id, Level level) const;
    u32 read_control(unsigned counter) const;
    void write_control(unsigned counter, u32 value);
    void update_irq();

    MipsPmuSettings settings_;
    unsigned width_;
    CounterBank bank_;
    OutputLine irq_{"irq"};
    std::vector<u32> controls_;
};

}  // namespace pmusim
