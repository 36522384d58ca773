#pragma once

#include "base/register_table.hpp"

/// All of ARM's PrimeCell peripherals have the same window size and identification registers.
namespace pmusim::primecell {

inline constexpr u32 window_size = 0x1000;
inline constexpr u32 PeriphID = 0xfe0;

/// Declares PeriphID0 to 3 and PCellID0 to 3 as one array. Each holds one byte, and Linux chooses a driver by
/// them.
inline Register identification(u32 peripheral_id) {
    constexpr u64 cell_id = 0xb105f00d;
    const u64 bytes = cell_id << 32 | peripheral_id;
    return {.name = "PeriphID",
            .offset = PeriphID,
            .count = sizeof bytes,
            .read = [bytes](const RegisterAccess& access) {
                return static_cast<u8>(bytes >> (8 * access.index));
            }};
}

}  // namespace pmusim::primecell
