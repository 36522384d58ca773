#pragma once

#include <memory>
#include <vector>

#include "cores/core.hpp"
#include "interrupts/cti.hpp"
#include "interrupts/gic.hpp"
#include "sim/board/bus.hpp"
#include "sim/board/ram.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {

/// The hardware, put together and wired as its description says.
class Board final : public sc_core::sc_module {
public:
    Board(const sc_core::sc_module_name& name, const Machine& machine, EngineKind engine, u64 seed);

    PhysicalMemory& memory() { return memory_; }
    const std::vector<Core*>& cores() const { return cores_; }

private:
    /// Makes a module or a signal that lasts as long as the board.
    template <typename Part, typename... Arguments>
    Part& add(const std::string& name, Arguments&&... arguments);
    void connect(sc_core::sc_out<bool>& from, sc_core::sc_in<bool>& to, const std::string& name);

    void add_clock_source(const BoardDescription::ClockSource& description, u64 seed);
    Core& add_core(const Machine& machine, const EngineSettings& engine);
    void add_private_peripherals(const BoardDescription& board, Core& core);
    void add_pmu(const Machine& machine, Core& core, u64 seed);

    Bus bus_{"bus"};
    Ram ram_;
    PhysicalMemory memory_;
    SharedMemory shared_;
    Gic gic_;
    CrossTriggerMatrix matrix_;
    std::vector<std::shared_ptr<void>> parts_;
    std::vector<Core*> cores_;
};

}  // namespace pmusim
