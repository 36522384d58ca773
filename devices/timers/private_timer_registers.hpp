#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of the Cortex-A9's private timer.
namespace pmusim::private_timer {

inline constexpr u32 window_size = 0x20;

inline constexpr u32 LOAD = 0x0;
inline constexpr u32 COUNTER = 0x4;
inline constexpr u32 CONTROL = 0x8;
inline constexpr u32 INTERRUPT_STATUS = 0xc;

inline constexpr u32 CONTROL_ENABLE = bit(0);
inline constexpr u32 CONTROL_AUTO_RELOAD = bit(1);
inline constexpr u32 CONTROL_IRQ_ENABLE = bit(2);
inline constexpr Field CONTROL_PRESCALER{15, 8};
inline constexpr u32 INTERRUPT_STATUS_EVENT = bit(0);

}  // namespace pmusim::private_timer
