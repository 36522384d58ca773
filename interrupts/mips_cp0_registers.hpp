#pragma once

#include "base/system_registers.hpp"

/// Defines the interrupt and timer registers of a MIPS core's coprocessor 0.
namespace pmusim::mips_cp0 {

inline constexpr SystemRegister Count = cp0_register(9, 0);
inline constexpr SystemRegister CvmCount = cp0_register(9, 6);
inline constexpr SystemRegister Compare = cp0_register(11, 0);
inline constexpr SystemRegister Status = cp0_register(12, 0);
inline constexpr SystemRegister IntCtl = cp0_register(12, 1);
inline constexpr SystemRegister Cause = cp0_register(13, 0);
inline constexpr SystemRegister EBase = cp0_register(15, 1);

inline constexpr u32 Status_IE = bit(0);
inline constexpr u32 Status_EXL = bit(1);
inline constexpr u32 Status_ERL = bit(2);
inline constexpr Field Status_IM{15, 8};

inline constexpr Field IntCtl_IPPCI{28, 26};
inline constexpr Field IntCtl_IPTI{31, 29};

inline constexpr Field Cause_IP{15, 8};
/// Software can raise these two of the eight lines.
inline constexpr Field Cause_IP_SOFTWARE{9, 8};
inline constexpr u32 Cause_PCI = bit(26);
inline constexpr u32 Cause_DC = bit(27);
inline constexpr u32 Cause_TI = bit(30);

inline constexpr u32 EBase_reset = 0x8000'0000;
inline constexpr Field EBase_CPUNum{9, 0};

inline constexpr u32 first_hardware_line = 2;
inline constexpr u32 line_count = 8;

}  // namespace pmusim::mips_cp0
