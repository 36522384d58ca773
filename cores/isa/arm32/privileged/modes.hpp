#pragma once

#include "base/events.hpp"
#include "cores/isa/arm32/common/state.hpp"

/// This header models the processor modes of a core in Non-secure state, and their banked registers.
namespace pmusim::arm32::privileged {

enum class Mode : u8 {
    user = 0x10,
    fiq = 0x11,
    irq = 0x12,
    supervisor = 0x13,
    abort = 0x17,
    undefined = 0x1b,
    system = 0x1f,
};

inline constexpr Field CPSR_A{8, 8};
inline constexpr Field CPSR_I{7, 7};
inline constexpr Field CPSR_F{6, 6};
inline constexpr Field CPSR_M{4, 0};
/// These bits of the CPSR are kept in slot::exception_masks.
inline constexpr u32 mask_bits = CPSR_A.mask() | CPSR_I.mask() | CPSR_F.mask();
inline constexpr Slot mode_slot = slot::first_special + 3;

inline Mode mode_of(const Registers& registers) {
    return static_cast<Mode>(registers.slots[mode_slot]);
}

constexpr Mode mode_in(u32 psr) {
    return static_cast<Mode>(CPSR_M.of(psr));
}

constexpr Level level_of(Mode mode) {
    return mode == Mode::user ? Level::user : Level::kernel;
}

constexpr bool has_spsr(Mode mode) {
    return mode != Mode::user && mode != Mode::system;
}

bool exists(Mode mode);

/// Returns register `number` as `mode` sees it, whichever mode the core is in.
u64& banked_register(Registers& registers, Mode mode, unsigned number);
/// Returns the SPSR of the current mode, which must have one.
u64& spsr(Registers& registers);

/// Switches to the banked registers of the new mode. A change to a mode that does not exist is UNPREDICTABLE,
/// and is ignored.
void change_mode(Registers& registers, Mode to);

/// These two access every bit of the CPSR, as an exception saves it and a return restores it.
u32 read_whole_cpsr(const Registers& registers);
void write_whole_cpsr(Registers& registers, u32 value);

}  // namespace pmusim::arm32::privileged
