#pragma once

#include "sim/boot/boot_plan.hpp"

namespace pmusim {

struct ChosenNode {
    std::string command_line;
    u64 seed = 1;
    /// Equal if there is no initrd.
    u64 initrd_start = 0;
    u64 initrd_end = 0;
};

/// The board as its file declares it, which need not be as it is wired.
Bytes make_device_tree(const BootMachine& machine, const ChosenNode& chosen);

}  // namespace pmusim
