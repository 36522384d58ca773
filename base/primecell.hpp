#pragma once

#include "base/register_table.hpp"

/// What ARM's PrimeCell peripherals have in common.
namespace pmusim::primecell {

inline constexpr u32 window_size = 0x1000;
inline constexpr u32 PeriphID = 0xfe0;

/// PeriphID0 to 3 and PCellID0 to 3, a byte in each, by which Linux chooses a driver.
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
