#include "cores/isa/arm32/common/state.hpp"

namespace pmusim::arm32 {

u32 read_apsr(const Registers& registers) {
    const auto& slots = registers.slots;
    return arm::read_nzcv(registers) | cpsr::q.with(slots[q_flag]) | cpsr::ge.with(slots[ge_flags]) |
           cpsr::user_mode;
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
