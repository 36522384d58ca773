#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of the OMAP3's interrupt controller.
namespace pmusim::omap_intc {

inline constexpr u32 window_size = 0x1000;
inline constexpr u32 line_count = 96;
inline constexpr u32 lines_per_bank = 32;
inline constexpr u32 bank_count = line_count / lines_per_bank;

inline constexpr u32 SIR_IRQ = 0x40;
inline constexpr u32 CONTROL = 0x48;
inline constexpr u32 THRESHOLD = 0x68;
// The next five offsets are those of bank 0. in_bank() gives those of the other banks.
inline constexpr u32 ITR = 0x80;
inline constexpr u32 MIR = 0x84;
inline constexpr u32 MIR_CLEAR = 0x88;
inline constexpr u32 MIR_SET = 0x8c;
inline constexpr u32 PENDING_IRQ = 0x98;

inline constexpr u32 ILR = 0x100;

inline constexpr Field SIR_IRQ_ACTIVEIRQ{6, 0};
inline constexpr Field SIR_IRQ_SPURIOUSIRQFLAG{31, 7};
inline constexpr u32 CONTROL_NEWIRQAGR = bit(0);
inline constexpr u32 THRESHOLD_DISABLED = 0xff;
inline constexpr Field ILR_PRIORITY{7, 2};

constexpr u32 in_bank(u32 offset_in_bank_0, u32 bank) {
    constexpr u32 bank_stride = 0x20;
    return offset_in_bank_0 + bank * bank_stride;
}

}  // namespace pmusim::omap_intc
