#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of the OMAP3's general-purpose timer.
namespace pmusim::omap_gp_timer {

inline constexpr u32 window_size = 0x1000;

inline constexpr u32 TISR = 0x18;
inline constexpr u32 TIER = 0x1c;
inline constexpr u32 TCLR = 0x24;
inline constexpr u32 TCRR = 0x28;
inline constexpr u32 TLDR = 0x2c;
inline constexpr u32 TTGR = 0x30;
inline constexpr u32 TWPS = 0x34;
inline constexpr u32 TMAR = 0x38;

// These bits are the same in TISR and TIER.
inline constexpr u32 MAT_IT = bit(0);
inline constexpr u32 OVF_IT = bit(1);

inline constexpr u32 TCLR_ST = bit(0);
inline constexpr u32 TCLR_AR = bit(1);
inline constexpr Field TCLR_PTV{4, 2};
inline constexpr u32 TCLR_PRE = bit(5);
inline constexpr u32 TCLR_CE = bit(6);

/// The count overflows when it reaches this value.
inline constexpr u64 count_range = bit(32);

}  // namespace pmusim::omap_gp_timer
