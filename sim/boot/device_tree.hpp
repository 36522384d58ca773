#pragma once

#include "sim/boot/boot_plan.hpp"

namespace pmusim {

struct ChosenNode {
    std::string command_line;
    u64 seed = 1;
    /// The start equals the end if there is no initrd.
    u64 initrd_start = 0;
    u64 initrd_end = 0;
};

/// Returns the flattened device tree. It has the board's declared interrupts, which may differ from the real
/// wiring.
Bytes make_device_tree(const BootMachine& machine, const ChosenNode& chosen);

}  // namespace pmusim
