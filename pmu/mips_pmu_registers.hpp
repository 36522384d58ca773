#pragma once

#include "base/system_registers.hpp"

/// Defines the performance counters in register 25 of a MIPS core's coprocessor 0, and their fields.
namespace pmusim::mips_pmu {

inline constexpr unsigned most_counters = 4;

constexpr SystemRegister PerfCtl(unsigned counter) {
    return cp0_register(25, 2 * counter);
}

constexpr SystemRegister PerfCnt(unsigned counter) {
    return cp0_register(25, 2 * counter + 1);
}

inline constexpr u32 PerfCtl_EXL = bit(0);
inline constexpr u32 PerfCtl_K = bit(1);
inline constexpr u32 PerfCtl_S = bit(2);
inline constexpr u32 PerfCtl_U = bit(3);
inline constexpr u32 PerfCtl_IE = bit(4);
inline constexpr Field PerfCtl_Event{14, 5};
inline constexpr u32 PerfCtl_W = bit(30);  // The counter has 64 bits.
inline constexpr u32 PerfCtl_M = bit(31);  // Another counter follows.

/// With these clear, a counter neither counts nor interrupts.
inline constexpr u32 PerfCtl_enables = PerfCtl_EXL | PerfCtl_K | PerfCtl_S | PerfCtl_U | PerfCtl_IE;

/// On some cores, an event number means one thing on even counters and another on odd ones. The code of the
/// even meaning is the number itself, and the code of the odd meaning is the number plus this.
inline constexpr u32 odd_event = 0x80;

constexpr unsigned counter_bits(bool wide) {
    return wide ? 64 : 32;
}

}  // namespace pmusim::mips_pmu
