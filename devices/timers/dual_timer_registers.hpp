#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of ARM's SP804 dual timer.
namespace pmusim::dual_timer {

inline constexpr u32 peripheral_id = 0x00141804;
/// The second timer's registers are this many bytes above the first's.
inline constexpr u32 stride = 0x20;

inline constexpr u32 TimerLoad = 0x00;
inline constexpr u32 TimerValue = 0x04;
inline constexpr u32 TimerControl = 0x08;
inline constexpr u32 TimerIntClr = 0x0c;
inline constexpr u32 TimerRIS = 0x10;
inline constexpr u32 TimerMIS = 0x14;
inline constexpr u32 TimerBGLoad = 0x18;  // A write sets TimerLoad and leaves the count alone.

inline constexpr u32 CONTROL_ONE_SHOT = bit(0);
inline constexpr u32 CONTROL_32_BITS = bit(1);
inline constexpr Field CONTROL_PRESCALE{3, 2};  // The clock is divided by 16 to this power.
inline constexpr u32 CONTROL_INT_ENABLE = bit(5);
inline constexpr u32 CONTROL_PERIODIC = bit(6);
inline constexpr u32 CONTROL_ENABLE = bit(7);

}  // namespace pmusim::dual_timer
