#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of the Cortex-A9's global timer.
namespace pmusim::global_timer {

inline constexpr u32 window_size = 0x20;

inline constexpr u32 COUNTER = 0x00;  // two words, the low one first
inline constexpr u32 CONTROL = 0x08;
// The next three registers are banked, with a copy for each CPU.
inline constexpr u32 INTERRUPT_STATUS = 0x0c;
inline constexpr u32 COMPARATOR = 0x10;  // two words
inline constexpr u32 AUTO_INCREMENT = 0x18;

inline constexpr u32 CONTROL_ENABLE = bit(0);
inline constexpr Field CONTROL_PRESCALER{15, 8};
// The next three bits are banked, with a copy for each CPU.
inline constexpr u32 CONTROL_COMP_ENABLE = bit(1);
inline constexpr u32 CONTROL_IRQ_ENABLE = bit(2);
inline constexpr u32 CONTROL_AUTO_INCREMENT = bit(3);

inline constexpr u32 INTERRUPT_STATUS_EVENT = bit(0);

}  // namespace pmusim::global_timer
