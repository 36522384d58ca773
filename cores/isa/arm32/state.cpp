#include "cores/isa/arm32/state.hpp"

namespace pmusim::arm32 {

u32 read_apsr(const Registers& registers) {
    const auto& slots = registers.slots;
    return cpsr::n.with(slots[slot::n]) | cpsr::z.with(slots[slot::z]) | cpsr::c.with(slots[slot::c]) |
           cpsr::v.with(slots[slot::v]) | cpsr::q.with(slots[q_flag]) | cpsr::ge.with(slots[ge_flags]) |
           cpsr::user_mode;
}

void write_nzcv(Registers& registers, u32 value) {
    registers.slots[slot::n] = cpsr::n.of(value);
    registers.slots[slot::z] = cpsr::z.of(value);
    registers.slots[slot::c] = cpsr::c.of(value);
    registers.slots[slot::v] = cpsr::v.of(value);
}

u32 read_cpsr(const Registers& registers) {
    const u64 itstate = mode::itstate.of(registers.location.mode);
    return read_apsr(registers) | cpsr::it_low.with(itstate) | cpsr::it_high.with(itstate >> 2) |
           cpsr::t.with(registers.location.mode & mode::thumb);
}

void write_cpsr(Registers& registers, u32 value) {
    write_nzcv(registers, value);
    registers.slots[q_flag] = cpsr::q.of(value);
    registers.slots[ge_flags] = cpsr::ge.of(value);
    const u64 itstate = cpsr::it_high.of(value) << 2 | cpsr::it_low.of(value);
    registers.location.mode = cpsr::t.of(value) != 0 ? mode::thumb | mode::itstate.with(itstate) : mode::arm;
}

}  // namespace pmusim::arm32
