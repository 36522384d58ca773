#pragma once

#include "base/system_registers.hpp"

/// Defines the registers and fields of the ARMv7 performance monitors (PMUv1).
namespace pmusim::armv7_pmu {

inline constexpr SystemRegister PMCR = cp15_register(0, 9, 12, 0);
inline constexpr SystemRegister PMCNTENSET = cp15_register(0, 9, 12, 1);
inline constexpr SystemRegister PMCNTENCLR = cp15_register(0, 9, 12, 2);
inline constexpr SystemRegister PMOVSR = cp15_register(0, 9, 12, 3);
inline constexpr SystemRegister PMSWINC = cp15_register(0, 9, 12, 4);
inline constexpr SystemRegister PMSELR = cp15_register(0, 9, 12, 5);
inline constexpr SystemRegister PMCCNTR = cp15_register(0, 9, 13, 0);
inline constexpr SystemRegister PMXEVTYPER = cp15_register(0, 9, 13, 1);
inline constexpr SystemRegister PMXEVCNTR = cp15_register(0, 9, 13, 2);
inline constexpr SystemRegister PMUSERENR = cp15_register(0, 9, 14, 0);
inline constexpr SystemRegister PMINTENSET = cp15_register(0, 9, 14, 1);
inline constexpr SystemRegister PMINTENCLR = cp15_register(0, 9, 14, 2);

inline constexpr u32 PMCR_E = bit(0);   // enable
inline constexpr u32 PMCR_P = bit(1);   // zero the event counters
inline constexpr u32 PMCR_C = bit(2);   // zero the cycle counter
inline constexpr u32 PMCR_D = bit(3);   // count every 64th cycle
inline constexpr u32 PMCR_X = bit(4);   // export events
inline constexpr u32 PMCR_DP = bit(5);  // count no cycles where counting is prohibited
inline constexpr Field PMCR_N{15, 11};
inline constexpr Field PMCR_IDCODE{23, 16};
inline constexpr Field PMCR_IMP{31, 24};

inline constexpr Field PMSELR_SEL{4, 0};
inline constexpr Field PMXEVTYPER_EVENT{7, 0};
inline constexpr u32 PMUSERENR_EN = bit(0);

/// The cycle counter has this bit in the enable, overflow and interrupt registers. Event counter n has bit n.
inline constexpr unsigned cycle_counter = 31;
inline constexpr u32 software_increment_event = 0x00;
/// Drivers use this code to mean the cycle counter. It is not an event number of the PMU.
inline constexpr u32 cycle_counter_code = 0xff;

}  // namespace pmusim::armv7_pmu
