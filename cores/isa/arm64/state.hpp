#pragma once

#include "cores/instruction/registers.hpp"

/// Slots 0 to 30 are X0 to X30, and TPIDR_EL0 is slot::thread_pointer. All-zero slots are the reset state.
namespace pmusim::arm64 {

inline constexpr Slot lr = 30;
inline constexpr Slot sp = 31;
inline constexpr unsigned vector_count = 32;

/// The low half of Vn. Its high half is in the next slot.
constexpr Slot vector_slot(unsigned number) {
    return static_cast<Slot>(slot::first_vector + 2 * number);
}

namespace nzcv {

inline constexpr Field n{31, 31};
inline constexpr Field z{30, 30};
inline constexpr Field c{29, 29};
inline constexpr Field v{28, 28};
inline constexpr Field all{31, 28};

}  // namespace nzcv

namespace fpcr {

inline constexpr Slot slot = slot::first_special;
inline constexpr Field ahp{26, 26};
inline constexpr Field dn{25, 25};
inline constexpr Field fz{24, 24};
inline constexpr Field rmode{23, 22};
/// The architecture keeps these two for AArch32, and gives them no effect in AArch64.
inline constexpr Field stride{21, 20};
inline constexpr Field len{18, 16};
/// The trap enables stay zero: a Cortex-A53 has no floating-point traps.
inline constexpr u64 writable =
    ahp.mask() | dn.mask() | fz.mask() | rmode.mask() | stride.mask() | len.mask();

}  // namespace fpcr

namespace fpsr {

inline constexpr Slot slot = slot::first_special + 1;
inline constexpr Field aarch32_flags{31, 28};
inline constexpr Field qc{27, 27};
inline constexpr Field idc{7, 7};
/// IXC, UFC, OFC, DZC and IOC.
inline constexpr Field ieee_exceptions{4, 0};
inline constexpr u64 writable = aarch32_flags.mask() | qc.mask() | idc.mask() | ieee_exceptions.mask();

}  // namespace fpsr

/// The flags in their places in PSTATE.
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

inline u32 read_fpcr(const Registers& registers) {
    return static_cast<u32>(registers.slots[fpcr::slot]);
}

inline void write_fpcr(Registers& registers, u32 value) {
    registers.slots[fpcr::slot] = value & fpcr::writable;
}

inline u32 read_fpsr(const Registers& registers) {
    return static_cast<u32>(registers.slots[fpsr::slot]);
}

inline void write_fpsr(Registers& registers, u32 value) {
    registers.slots[fpsr::slot] = value & fpsr::writable;
}

}  // namespace pmusim::arm64
