#pragma once

#include "sim/boot/image.hpp"

namespace pmusim {

struct BootRequest {
    Image image;
    /// This is empty if there is no initrd.
    Bytes initrd;
    std::string command_line;
    u64 seed = 1;
};

/// Returns the name of the built-in board that fits the image. Throws for a flat binary.
std::string default_board_for(const Image& image);

/// Places the image, the initrd and a device tree where QEMU would. Throws if they do not fit the machine.
Payload lay_out(const BootMachine& machine, BootRequest request);

}  // namespace pmusim
