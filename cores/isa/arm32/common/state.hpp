#pragma once

#include "cores/instruction/registers.hpp"
#include "cores/isa/arm/flags.hpp"

namespace pmusim::arm32 {

// Slots 0 to 14 are r0 to r14, zero-extended. TPIDRURO is slot::thread_pointer.
inline constexpr Slot sp = 13;
inline constexpr Slot lr = 14;
/// This is the register number of the PC, which has no slot.
inline constexpr Slot pc = 15;

/// This slot holds CPSR.Q, as 0 or 1.
inline constexpr Slot q_flag = slot::first_special;
/// This slot holds CPSR.GE in bits 3:0.
inline constexpr Slot ge_flags = slot::first_special + 1;
inline constexpr Slot tpidrurw = slot::first_special + 2;

/// These are the parts of Location::mode.
namespace mode {

inline constexpr u32 arm = 0;
inline constexpr u32 thumb = 1;
inline constexpr Field itstate{15, 8};

}  // namespace mode

/// Returns the location that BX branches to. Bit 0 of the address selects Thumb.
constexpr Location interworking_location(u32 address) {
    return test_bit(address, 0) ? Location{address & ~1U, mode::thumb} : Location{address & ~3U, mode::arm};
}

namespace cpsr {

inline constexpr Field q{27, 27};
inline constexpr Field it_low{26, 25};
inline constexpr Field ge{19, 16};
inline constexpr Field it_high{15, 10};
inline constexpr Field e{9, 9};
inline constexpr Field t{5, 5};
inline constexpr u32 user_mode = 0x10;

}  // namespace cpsr

/// Returns NZCVQ, GE, IT and T, with the mode bits of user mode.
u32 read_cpsr(const Registers& registers);
/// Sets NZCVQ, GE, IT and T. IT is dropped in ARM state.
void write_cpsr(Registers& registers, u32 value);

/// Returns what MRS reads in user mode, which is the CPSR without IT and T.
u32 read_apsr(const Registers& registers);

using arm::write_nzcv;

}  // namespace pmusim::arm32
