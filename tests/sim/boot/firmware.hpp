#pragma once

#include "base/bits.hpp"
#include "tests/support/arguments.hpp"
#include "tests/support/pmusim.hpp"

namespace pmusim::test {

/// Holds what the firmware must know of a board. The values come from the boards' manuals, not from pmusim.
struct FirmwareTarget {
    std::string board;
    std::string triplet;
    u64 ram = 0;
    Arguments flags;
};

const FirmwareTarget& target_named(const std::string& board);

/// Builds guests/platform/ for `offset` bytes into the board's RAM, and returns the ELF file's path.
std::string build_firmware(const Scratch& scratch, const FirmwareTarget& target, u64 offset = 0x20000,
                           const Arguments& flags = {});
/// Returns the path of the ELF file's content, as a flat binary.
std::string flatten(const Scratch& scratch, const FirmwareTarget& target, const std::string& elf);

}  // namespace pmusim::test
