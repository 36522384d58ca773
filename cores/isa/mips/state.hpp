#pragma once

#include "cores/instruction/registers.hpp"

/// This header says which slots hold MIPS's registers. All-zero slots are the reset state.
///
/// Slots 1 to 31 are the general registers, and a 32-bit value in one is always sign-extended. Instructions
/// never touch slot 0. UserLocal is slot::thread_pointer. `Location::pc` is zero-extended on a 32-bit core,
/// and `Location::mode` is 0.
namespace pmusim::mips {

inline constexpr unsigned instruction_bytes = 4;

inline constexpr Slot sp = 29;
inline constexpr Slot ra = 31;
inline constexpr Slot hi = slot::first_special;
inline constexpr Slot lo = slot::first_special + 1;

// FCSR is kept in three parts, so that arithmetic does not wait for compares or for earlier arithmetic.
/// This slot holds FS, Enables and RM, in their places in FCSR.
inline constexpr Slot float_controls = slot::first_special + 2;
/// This slot holds Cause and Flags, in their places in FCSR.
inline constexpr Slot float_exceptions = slot::first_special + 3;
/// Bit n is condition code n.
inline constexpr Slot float_conditions = slot::first_special + 4;

inline constexpr Slot dsp_control = slot::first_special + 5;

/// The DSP extension has three more pairs like HI and LO.
struct Accumulator {
    Slot hi;
    Slot lo;
};

inline constexpr auto accumulators = std::to_array<Accumulator>({{hi, lo},
                                                                 {dsp_control + 1, dsp_control + 2},
                                                                 {dsp_control + 3, dsp_control + 4},
                                                                 {dsp_control + 5, dsp_control + 6}});

/// These are the fields of DSPControl.
namespace dsp {

inline constexpr Field pos{5, 0};
inline constexpr Field scount{12, 7};
inline constexpr Field c{13, 13};
inline constexpr Field efi{14, 14};
inline constexpr Field ouflag{23, 16};
inline constexpr Field ccond{27, 24};

inline constexpr u64 all_fields =
    pos.mask() | scount.mask() | c.mask() | efi.mask() | ouflag.mask() | ccond.mask();

}  // namespace dsp

inline constexpr unsigned fpr_count = 32;

/// On a 32-bit core an odd register is the upper half of the even one below it, and its own slot is unused.
constexpr Slot fpr(unsigned number) {
    return slot::first_vector + number;
}

namespace fcsr {

inline constexpr Field rm{1, 0};
inline constexpr Field flags{6, 2};
inline constexpr Field enables{11, 7};
inline constexpr Field cause{17, 12};
inline constexpr Field fcc0{23, 23};
inline constexpr Field fs{24, 24};
inline constexpr Field fcc7_to_1{31, 25};

inline constexpr u64 controls = rm.mask() | enables.mask() | fs.mask();
inline constexpr u64 exceptions = flags.mask() | cause.mask();

}  // namespace fcsr

constexpr u32 read_fcsr(const Registers& registers) {
    const u64 conditions = registers.slots[float_conditions];
    return registers.slots[float_controls] | registers.slots[float_exceptions] | fcsr::fcc0.with(conditions) |
           fcsr::fcc7_to_1.with(conditions >> 1);
}

constexpr void write_fcsr(Registers& registers, u32 value) {
    registers.slots[float_controls] = value & fcsr::controls;
    registers.slots[float_exceptions] = value & fcsr::exceptions;
    registers.slots[float_conditions] = fcsr::fcc0.of(value) | fcsr::fcc7_to_1.of(value) << 1;
}

/// Returns a 32-bit value as a register holds it.
constexpr u64 extend_word(u64 value) {
    return sign_extend(value, 32);
}

}  // namespace pmusim::mips
