#pragma once

#include "pmu/armv7_pmu_registers.hpp"

/// Defines the registers of the AArch64 performance monitors (PMUv3), and the fields that they add. The
/// fields of armv7_pmu keep their places.
namespace pmusim::pmuv3 {

inline constexpr SystemRegister PMCR_EL0 = aarch64_register(3, 3, 9, 12, 0);
inline constexpr SystemRegister PMCNTENSET_EL0 = aarch64_register(3, 3, 9, 12, 1);
inline constexpr SystemRegister PMCNTENCLR_EL0 = aarch64_register(3, 3, 9, 12, 2);
inline constexpr SystemRegister PMOVSCLR_EL0 = aarch64_register(3, 3, 9, 12, 3);
inline constexpr SystemRegister PMSWINC_EL0 = aarch64_register(3, 3, 9, 12, 4);
inline constexpr SystemRegister PMSELR_EL0 = aarch64_register(3, 3, 9, 12, 5);
inline constexpr SystemRegister PMCEID0_EL0 = aarch64_register(3, 3, 9, 12, 6);
inline constexpr SystemRegister PMCEID1_EL0 = aarch64_register(3, 3, 9, 12, 7);
inline constexpr SystemRegister PMCCNTR_EL0 = aarch64_register(3, 3, 9, 13, 0);
inline constexpr SystemRegister PMXEVTYPER_EL0 = aarch64_register(3, 3, 9, 13, 1);
inline constexpr SystemRegister PMXEVCNTR_EL0 = aarch64_register(3, 3, 9, 13, 2);
inline constexpr SystemRegister PMUSERENR_EL0 = aarch64_register(3, 3, 9, 14, 0);
inline constexpr SystemRegister PMINTENSET_EL1 = aarch64_register(3, 0, 9, 14, 1);
inline constexpr SystemRegister PMINTENCLR_EL1 = aarch64_register(3, 0, 9, 14, 2);
inline constexpr SystemRegister PMOVSSET_EL0 = aarch64_register(3, 3, 9, 14, 3);

constexpr SystemRegister PMEVCNTR_EL0(unsigned counter) {
    return aarch64_register(3, 3, 14, 8 + counter / 8, counter % 8);
}

constexpr SystemRegister PMEVTYPER_EL0(unsigned counter) {
    return aarch64_register(3, 3, 14, 12 + counter / 8, counter % 8);
}

inline constexpr SystemRegister PMCCFILTR_EL0 = PMEVTYPER_EL0(armv7_pmu::cycle_counter);

inline constexpr u32 PMCR_LC = bit(6);  // The cycle counter overflows at 64 bits, and has no divider.

inline constexpr Field PMEVTYPER_EVENT{9, 0};
inline constexpr u32 PMEVTYPER_M = bit(26);
inline constexpr u32 PMEVTYPER_NSH = bit(27);
inline constexpr u32 PMEVTYPER_NSU = bit(28);  // Non-secure EL0 counts if this equals U.
inline constexpr u32 PMEVTYPER_NSK = bit(29);  // Non-secure EL1 counts if this equals P.
inline constexpr u32 PMEVTYPER_U = bit(30);
inline constexpr u32 PMEVTYPER_P = bit(31);

inline constexpr u32 PMUSERENR_SW = bit(1);  // EL0 may write PMSWINC.
inline constexpr u32 PMUSERENR_CR = bit(2);  // EL0 may read the cycle counter.
inline constexpr u32 PMUSERENR_ER = bit(3);  // EL0 may read the event counters, and use PMSELR.

inline constexpr u32 cpu_cycles_event = 0x11;
/// With this event, an odd counter counts the overflows of the even counter below it.
inline constexpr u32 chain_event = 0x1e;
/// The two PMCEID registers list the events whose numbers are below this.
inline constexpr u32 common_events = 0x40;

}  // namespace pmusim::pmuv3
