#pragma once

#include "base/system_registers.hpp"

/// Defines the registers and fields of the ARMv8 generic timer.
namespace pmusim::generic_timer {

inline constexpr SystemRegister CNTFRQ_EL0 = aarch64_register(3, 3, 14, 0, 0);
inline constexpr SystemRegister CNTPCT_EL0 = aarch64_register(3, 3, 14, 0, 1);
inline constexpr SystemRegister CNTVCT_EL0 = aarch64_register(3, 3, 14, 0, 2);
inline constexpr SystemRegister CNTKCTL_EL1 = aarch64_register(3, 0, 14, 1, 0);
inline constexpr SystemRegister CNTP_TVAL_EL0 = aarch64_register(3, 3, 14, 2, 0);
inline constexpr SystemRegister CNTP_CTL_EL0 = aarch64_register(3, 3, 14, 2, 1);
inline constexpr SystemRegister CNTP_CVAL_EL0 = aarch64_register(3, 3, 14, 2, 2);
inline constexpr SystemRegister CNTV_TVAL_EL0 = aarch64_register(3, 3, 14, 3, 0);
inline constexpr SystemRegister CNTV_CTL_EL0 = aarch64_register(3, 3, 14, 3, 1);
inline constexpr SystemRegister CNTV_CVAL_EL0 = aarch64_register(3, 3, 14, 3, 2);

inline constexpr u32 CNTKCTL_EL0PCTEN = bit(0);
inline constexpr u32 CNTKCTL_EL0VCTEN = bit(1);
inline constexpr u32 CNTKCTL_EL0VTEN = bit(8);
inline constexpr u32 CNTKCTL_EL0PTEN = bit(9);
/// Bits 7 to 2 configure the event stream. They are stored and have no effect, because the modelled WFE does
/// not need an event in order to end.
inline constexpr u32 CNTKCTL_BITS = low_mask(10);

inline constexpr u32 CTL_ENABLE = bit(0);
inline constexpr u32 CTL_IMASK = bit(1);
inline constexpr u32 CTL_ISTATUS = bit(2);

/// TVAL is a signed number of this many bits.
inline constexpr unsigned tval_bits = 32;

}  // namespace pmusim::generic_timer
