#pragma once

#include <string>
#include <vector>

#include "base/events.hpp"
#include "cores/engine/engine_kind.hpp"
#include "cores/privileged/services.hpp"
#include "sim/board/boot_devices.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {

/// A machine, with what it needs in order to boot.
struct BootMachine : Machine {
    BootDevices devices;
    /// By which PSCI is called.
    Conduit conduit = Conduit::smc;
    /// What the device tree calls the clock source. Empty if no driver knows it.
    std::string clock_source_compatible;

    bool is_64_bit() const { return core.architecture->is_64_bit(); }
};

/// Throws if the board cannot boot.
BootMachine load_boot_machine(const MachineChoice& choice);

using Bytes = std::vector<u8>;

struct Chunk {
    u64 address = 0;
    Bytes bytes;
};

/// What a boot loader leaves behind.
struct Payload {
    std::vector<Chunk> chunks;
    Chunk device_tree;
    u64 entry = 0;
    /// For the first core's first registers.
    std::vector<u64> arguments;
};

/// Everything but the console's input that decides a boot's result, and the engine, which does not.
struct BootPlan {
    BootMachine machine;
    Payload payload;
    u64 seed = 1;
    Picoseconds max_time = never;
    EngineKind engine = EngineKind::automatic;
};

}  // namespace pmusim
