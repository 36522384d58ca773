#pragma once

#include <string>
#include <vector>

#include "pmu/counter_bank.hpp"

namespace pmusim {

struct RegisterValue {
    std::string name;
    u64 value = 0;
    unsigned bits = 32;
};

/// A PMU as an instrument sees it: as of its last catch-up, and with no effect on it.
class InspectablePmu {
public:
    virtual ~InspectablePmu() = default;

    virtual void watch(CounterWatcher watcher) = 0;
    /// Bit n stands for counter n.
    virtual u32 all_counters() const = 0;
    virtual u32 running_counters() const = 0;
    virtual RegisterValue count_register(unsigned counter) const = 0;
    /// Those that decide whether the counter raises the interrupt line.
    virtual std::vector<RegisterValue> interrupt_registers(unsigned counter) const = 0;
    /// All of its state. Here the counts are those that a catch-up would give.
    virtual std::vector<RegisterValue> all_registers() const = 0;
};

}  // namespace pmusim
