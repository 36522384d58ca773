#pragma once

#include <vector>

#include "base/register_socket.hpp"

namespace pmusim {

/// Defines the layout of the Cortex-A9 MPCore's private memory region. Offsets are from its base, PERIPHBASE.
namespace mpcore {

inline constexpr u32 scu_size = 0x100;
inline constexpr u32 cpu_interface_offset = 0x100;
inline constexpr u32 global_timer_offset = 0x200;
inline constexpr u32 private_timer_offset = 0x600;
inline constexpr u32 global_timer_interrupt = 27;
inline constexpr unsigned max_cpus = 4;

inline constexpr u32 SCU_CONTROL = 0x00;
inline constexpr u32 SCU_CONFIGURATION = 0x04;
inline constexpr u32 SCU_POWER_STATUS = 0x08;

inline constexpr Field SCU_CONFIGURATION_CPUS{1, 0};  // number of CPUs, less one
inline constexpr Field SCU_CONFIGURATION_SMP{7, 4};

}  // namespace mpcore

/// Models the SCU's registers, from which software learns how many cores there are. Writes have no effect on
/// the caches, which are always coherent.
class SnoopControlUnit final : public sc_core::sc_module {
public:
    SnoopControlUnit(const sc_core::sc_module_name& name, unsigned cpus)
        : sc_module(name), table_({Subsystem::bus, basename()}, mpcore::scu_size, registers(cpus)) {}

    RegisterSocket& socket() { return socket_; }

private:
    std::vector<Register> registers(unsigned cpus) {
        using namespace mpcore;
        const u32 configuration =
            SCU_CONFIGURATION_CPUS.with(cpus - 1) | SCU_CONFIGURATION_SMP.with(low_mask(cpus));
        return {{.name = "SCU_CONTROL", .offset = SCU_CONTROL, .storage = &control_},
                {.name = "SCU_CONFIGURATION", .offset = SCU_CONFIGURATION, .reset = configuration},
                {.name = "SCU_POWER_STATUS", .offset = SCU_POWER_STATUS, .storage = &power_status_}};
    }

    u32 control_ = 0;
    u32 power_status_ = 0;
    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
};

}  // namespace pmusim
