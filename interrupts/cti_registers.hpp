#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of a CoreSight cross-trigger interface.
namespace pmusim::cti {

inline constexpr u32 window_size = 0x1000;
inline constexpr unsigned trigger_count = 8;
inline constexpr unsigned channel_count = 4;

inline constexpr u32 CTICONTROL = 0x000;
inline constexpr u32 CTIINTACK = 0x010;
inline constexpr u32 CTIAPPSET = 0x014;
inline constexpr u32 CTIAPPCLEAR = 0x018;
inline constexpr u32 CTIAPPPULSE = 0x01c;
inline constexpr u32 CTIINEN = 0x020;   // a word for each input trigger
inline constexpr u32 CTIOUTEN = 0x0a0;  // a word for each output trigger
inline constexpr u32 CTITRIGINSTATUS = 0x130;
inline constexpr u32 CTITRIGOUTSTATUS = 0x134;
inline constexpr u32 CTICHINSTATUS = 0x138;
inline constexpr u32 CTICHOUTSTATUS = 0x13c;
inline constexpr u32 CTIGATE = 0x140;
inline constexpr u32 LOCKACCESS = 0xfb0;
inline constexpr u32 LOCKSTATUS = 0xfb4;

inline constexpr u32 CTICONTROL_GLBEN = bit(0);
inline constexpr u32 LOCKSTATUS_PRESENT = bit(0);
inline constexpr u32 LOCKSTATUS_LOCKED = bit(1);
inline constexpr u32 unlock_key = 0xc5acce55;

}  // namespace pmusim::cti
