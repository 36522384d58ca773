#include "cores/isa/arm32/privileged/modes.hpp"

#include <algorithm>

#include "cores/isa/arm32/common/vfp_state.hpp"

namespace pmusim::arm32::privileged {
namespace {

/// System mode shares User mode's bank.
constexpr std::array banks = {Mode::user,       Mode::fiq,   Mode::irq,
                              Mode::supervisor, Mode::abort, Mode::undefined};

/// FIQ mode banks the registers from this one upwards. The other modes bank only SP and LR.
constexpr unsigned first_fiq_register = 8;

// The registers that the current mode cannot see are kept in the slots after the last D register. The first
// five slots hold FIQ mode's r8 to r12 or, while in FIQ mode, those of the other modes. After them each bank
// has its SP, LR and SPSR.
constexpr Slot first_hidden = double_slot(32);
constexpr Slot first_bank = first_hidden + sp - first_fiq_register;
constexpr unsigned bank_size = 3;
static_assert(first_bank + banks.size() * bank_size <= slot::count);

Slot bank_of(Mode mode) {
    const auto index = mode == Mode::system ? 0 : std::ranges::find(banks, mode) - banks.begin();
    return first_bank + index * bank_size;
}

}  // namespace

bool exists(Mode mode) {
    return mode == Mode::system || std::ranges::find(banks, mode) != banks.end();
}

u64& banked_register(Registers& registers, Mode mode, unsigned number) {
    const Mode current = mode_of(registers);
    if (number >= sp) {
        return registers.slots[bank_of(mode) == bank_of(current) ? number : bank_of(mode) + number - sp];
    }
    const bool is_hidden = number >= first_fiq_register && (mode == Mode::fiq) != (current == Mode::fiq);
    return registers.slots[is_hidden ? first_hidden + number - first_fiq_register : number];
}

u64& spsr(Registers& registers) {
    return registers.slots[bank_of(mode_of(registers)) + bank_size - 1];
}

void change_mode(Registers& registers, Mode to) {
    const Mode from = mode_of(registers);
    if (to == from || !exists(to)) {
        return;
    }
    u64* const slots = registers.slots.data();
    std::copy_n(slots + sp, pc - sp, slots + bank_of(from));
    std::copy_n(slots + bank_of(to), pc - sp, slots + sp);
    if (from == Mode::fiq || to == Mode::fiq) {
        std::swap_ranges(slots + first_fiq_register, slots + sp, slots + first_hidden);
    }
    slots[mode_slot] = static_cast<u64>(to);
}

u32 read_whole_cpsr(const Registers& registers) {
    return (read_cpsr(registers) & ~CPSR_M.mask()) | registers.slots[slot::exception_masks] |
           registers.slots[mode_slot];
}

void write_whole_cpsr(Registers& registers, u32 value) {
    write_cpsr(registers, value);
    registers.slots[slot::exception_masks] = value & mask_bits;
    change_mode(registers, mode_in(value));
}

}  // namespace pmusim::arm32::privileged
