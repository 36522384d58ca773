#pragma once

#include <memory>

#include "base/event_source.hpp"
#include "base/system_registers.hpp"
#include "base/systemc.hpp"
#include "sim/config/pmu_description.hpp"

namespace pmusim {

/// A PMU of any architecture, as a board wires it.
struct PmuPorts {
    std::shared_ptr<sc_core::sc_module> module;
    EventConsumer& counters;
    SystemRegisters& registers;
    sc_core::sc_out<bool>& irq;
};

PmuPorts make_pmu(const std::string& name, const EventSource& source, const PmuDescription& description);

}  // namespace pmusim
