#pragma once

#include <array>
#include <initializer_list>

#include "base/bits.hpp"

namespace pmusim {

/// Every instruction set keeps its registers in one array of 64-bit slots, so that timing and fast-forward
/// can follow values without knowing the instruction set.
using Slot = u8;

namespace slot {

/// Slots 0 to 31 are the integer registers, by their architectural numbers.
inline constexpr Slot integer_count = 32;
/// These are the condition flags. Each is 0 or 1.
inline constexpr Slot n = 32;
inline constexpr Slot z = 33;
inline constexpr Slot c = 34;
inline constexpr Slot v = 35;
inline constexpr Slot thread_pointer = 36;
/// This slot is always 0. It stands for an operand that an instruction does not have.
inline constexpr Slot zero = 37;
/// Slots 38 to 41 carry values between the operations of one instruction. They are never declared as
/// sources or destinations.
inline constexpr Slot first_scratch = 38;
/// Slots 42 to 62 are for an instruction set to name: status registers, HI and LO.
inline constexpr Slot first_special = 42;
/// This slot holds the exception masks, at the bits where ARM's CPSR and DAIF have them. It is 0 under the
/// kernel model.
inline constexpr Slot exception_masks = 63;
/// Slots 64 to 127 are the floating-point and vector registers.
inline constexpr Slot first_vector = 64;
inline constexpr unsigned count = 128;

}  // namespace slot

class SlotSet {
public:
    constexpr SlotSet() = default;
    constexpr SlotSet(std::initializer_list<Slot> slots) {
        for (const Slot member : slots) {
            add(member);
        }
    }

    constexpr void add(Slot member) { members_ |= u128{1} << member; }
    constexpr bool has(Slot member) const { return ((members_ >> member) & 1) != 0; }
    constexpr bool empty() const { return members_ == 0; }
    constexpr SlotSet& operator|=(SlotSet other) { return *this = *this | other; }
    constexpr SlotSet operator|(SlotSet other) const { return of(members_ | other.members_); }
    constexpr SlotSet operator&(SlotSet other) const { return of(members_ & other.members_); }
    constexpr SlotSet without(SlotSet other) const { return of(members_ & ~other.members_); }
    constexpr bool operator==(const SlotSet&) const = default;

    template <typename Visit>
    constexpr void for_each(Visit visit) const {
        for_each_bit(static_cast<u64>(members_), [&](unsigned low) { visit(static_cast<Slot>(low)); });
        for_each_bit(static_cast<u64>(members_ >> 64),
                     [&](unsigned high) { visit(static_cast<Slot>(64 + high)); });
    }

private:
    static constexpr SlotSet of(u128 members) {
        SlotSet set;
        set.members_ = members;
        return set;
    }

    u128 members_ = 0;
};

/// This bit of slot::exception_masks masks IRQs.
inline constexpr u64 irq_mask = bit(7);

inline constexpr SlotSet all_flags = {slot::n, slot::z, slot::c, slot::v};

/// A Location is where execution stands. `mode` is whatever else decides how the bytes at `pc` decode, such
/// as Thumb state.
struct Location {
    u64 pc = 0;
    u32 mode = 0;

    constexpr bool operator==(const Location&) const = default;
};

/// Registers holds all that a context switch saves.
struct Registers {
    std::array<u64, slot::count> slots{};
    Location location;
};

}  // namespace pmusim
