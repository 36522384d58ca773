#pragma once

#include <functional>
#include <memory>

#include "base/event_source.hpp"
#include "base/system_registers.hpp"
#include "base/systemc.hpp"
#include "sim/config/pmu_description.hpp"

namespace pmusim {

/// Holds a PMU of any architecture, and the interfaces by which a board connects it.
struct PmuPorts {
    std::shared_ptr<sc_core::sc_module> module;
    EventConsumer& counters;
    SystemRegisters& registers;
    sc_core::sc_out<bool>& irq;
    /// This resets the PMU as a loss of power does. It is empty for a PMU that cannot lose power alone.
    std::function<void()> lose_state;
};

/// Makes the PMU that the description asks for. Its log lines name `cpu`. The board's debug
/// authentication permits its event counters to count at the `permitted` levels.
PmuPorts make_pmu(const std::string& name, const EventSource& source, const PmuDescription& description,
                  unsigned cpu, Levels permitted);

}  // namespace pmusim
