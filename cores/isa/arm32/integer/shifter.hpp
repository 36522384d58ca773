#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

/// The first four types are in the order of their encodings.
enum class ShiftType : u8 { lsl, lsr, asr, ror, rrx };

struct Shift {
    ShiftType type = ShiftType::lsl;
    u8 amount = 0;

    constexpr bool is_none() const { return type == ShiftType::lsl && amount == 0; }
};

/// Models the manual's `DecodeImmShift`. An amount of 0 means 32 for LSR and ASR, and turns ROR into RRX.
constexpr Shift immediate_shift(ShiftType type, u32 amount) {
    if (amount != 0 || type == ShiftType::lsl) {
        return {type, static_cast<u8>(amount)};
    }
    return type == ShiftType::ror ? Shift{ShiftType::rrx, 1} : Shift{type, 32};
}

/// Returns the shift in the fields y and k.
inline Shift immediate_shift(const Fields& fields) {
    return immediate_shift(static_cast<ShiftType>(fields['y']), fields['k']);
}

/// Expands ARM's twelve-bit immediate, which is a byte rotated right by twice the four bits above it.
constexpr u32 arm_modified_immediate(u32 field) {
    return std::rotr(bits(field, 7, 0), static_cast<int>(2 * bits(field, 11, 8)));
}

struct Shifted {
    u32 value;
    bool carry;
};

/// `amount` is from 1 to 63; a left shift may be by 0 if the carry is not wanted. RRX is not done here.
template <ShiftType Type>
constexpr Shifted shift(u32 value, unsigned amount) {
    if constexpr (Type == ShiftType::lsl) {
        const u64 wide = u64{value} << amount;
        return {static_cast<u32>(wide), test_bit(wide, 32)};
    } else if constexpr (Type == ShiftType::ror) {
        const u32 rotated = std::rotr(value, static_cast<int>(amount));
        return {rotated, test_bit(rotated, 31)};
    } else {
        const i64 wide = Type == ShiftType::asr ? sign_extend(value, 32) : i64{value};
        return {static_cast<u32>(wide >> amount), test_bit(wide, amount - 1)};
    }
}

// Each of these emits an op that leaves the shifted `value` in `result` and, with `sets_carry`, the carry in
// C.
void emit_shift(Decoder& decoder, Slot result, Slot value, Shift by, bool sets_carry = false);
void emit_shift_by_register(Decoder& decoder, Slot result, Slot value, ShiftType type, Slot amount,
                            bool sets_carry);

}  // namespace pmusim::arm32::integer
