#pragma once

#include "cores/instruction/registers.hpp"

namespace pmusim::arm {

/// The condition flags have these places in AArch32's CPSR and FPSCR, and in AArch64's NZCV register.
namespace nzcv {
inline constexpr Field n{31, 31};
inline constexpr Field z{30, 30};
inline constexpr Field c{29, 29};
inline constexpr Field v{28, 28};
inline constexpr Field all{31, 28};
}  // namespace nzcv

inline u32 read_nzcv(const Registers& registers) {
    const auto& slots = registers.slots;
    return static_cast<u32>(nzcv::n.with(slots[slot::n]) | nzcv::z.with(slots[slot::z]) |
                            nzcv::c.with(slots[slot::c]) | nzcv::v.with(slots[slot::v]));
}

inline void write_nzcv(Registers& registers, u32 value) {
    registers.slots[slot::n] = nzcv::n.of(value);
    registers.slots[slot::z] = nzcv::z.of(value);
    registers.slots[slot::c] = nzcv::c.of(value);
    registers.slots[slot::v] = nzcv::v.of(value);
}

}  // namespace pmusim::arm
