#pragma once

#include <string>
#include <vector>

#include "base/system_registers.hpp"
#include "pmu/counter_bank.hpp"

namespace pmusim {

class RegisterTable;

struct RegisterValue {
    std::string name;
    u64 value = 0;
    unsigned bits = 32;
};

/// Returns a system register as of its device's last catch-up. The device is not changed, and nothing is
/// logged.
RegisterValue inspect_register(const RegisterTable& table, SystemRegister id);

/// Returns every system register that dumps show, in the table's order. Nothing is changed or logged.
std::vector<RegisterValue> dump_registers(const RegisterTable& table);

/// Debuggers and waveforms see a PMU through this interface, which has no effect on the PMU. Values are as of
/// its last catch-up unless stated otherwise.
class InspectablePmu {
public:
    virtual ~InspectablePmu() = default;

    virtual void watch(CounterWatcher watcher) = 0;
    /// In these two masks, bit n stands for counter n.
    virtual u32 all_counters() const = 0;
    virtual u32 running_counters() const = 0;
    virtual RegisterValue count_register(unsigned counter) const = 0;
    /// Returns the registers that decide whether the counter raises the interrupt line.
    virtual std::vector<RegisterValue> interrupt_registers(unsigned counter) const = 0;
    /// Returns all of the PMU's state. The counts are those that a catch-up would give now.
    virtual std::vector<RegisterValue> all_registers() const = 0;
};

}  // namespace pmusim
