#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of the periodic device.
namespace pmusim::periodic_device {

inline constexpr u32 window_size = 0x8;

inline constexpr u32 CONTROL = 0x0;
inline constexpr u32 STATUS = 0x4;

inline constexpr u32 CONTROL_ENABLE = bit(0);
/// This bit is set while the device requests an interrupt. Writing 1 to it serves the request.
inline constexpr u32 STATUS_REQUEST = bit(0);

}  // namespace pmusim::periodic_device
