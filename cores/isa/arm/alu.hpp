#pragma once

// AArch32 and AArch64 share this integer arithmetic. `T` is u32 or u64. The functions are always inlined, so
// that each op compiles to the one operation that it needs.

#include <type_traits>

#include "cores/isa/decoder_base.hpp"

namespace pmusim::arm {

/// The arithmetic operations come before the logical ones. Only AArch64 has `eon`.
enum class Alu : u8 { add, adc, sub, sbc, rsb, rsc, and_, eor, orr, orn, bic, mov, mvn, eon };

constexpr bool is_logical(Alu operation) {
    return operation >= Alu::and_;
}

template <typename T>
[[gnu::always_inline]] inline void set_nz(Cpu& cpu, T result) {
    cpu[slot::n] = result >> (isa::bits_in<T> - 1);
    cpu[slot::z] = result == 0 ? 1 : 0;
}

/// Models the manual's `AddWithCarry`. With `SetsFlags` it sets C and V.
template <bool SetsFlags, typename T>
[[gnu::always_inline]] inline T add_with_carry(Cpu& cpu, T left, T right, u64 carry) {
    const u64 sum = u64{left} + right + carry;
    const auto result = static_cast<T>(sum);
    if constexpr (SetsFlags) {
        if constexpr (sizeof(T) < sizeof(sum)) {
            cpu[slot::c] = sum >> isa::bits_in<T>;
        } else {
            cpu[slot::c] = (carry != 0 ? result <= left : result < left) ? 1 : 0;
        }
        cpu[slot::v] = ((left ^ result) & (right ^ result)) >> (isa::bits_in<T> - 1);
    }
    return result;
}

/// Gives the result and flags of `add_with_carry(cpu, left, ~right, 1)` in fewer host instructions.
template <bool SetsFlags, typename T>
[[gnu::always_inline]] inline T subtract(Cpu& cpu, T left, T right) {
    using Signed = std::make_signed_t<T>;
    Signed difference = 0;
    const bool overflow =
        __builtin_sub_overflow(static_cast<Signed>(left), static_cast<Signed>(right), &difference);
    if constexpr (SetsFlags) {
        cpu[slot::c] = left >= right ? 1 : 0;
        cpu[slot::v] = overflow ? 1 : 0;
    }
    return difference;
}

/// Returns the result of an operation. With `SetsFlags`, an arithmetic operation sets C and V. The caller
/// sets N and Z, and also C and V after a logical operation, where the two instruction sets differ.
template <Alu Operation, bool SetsFlags, typename T>
[[gnu::always_inline]] inline T calculate(Cpu& cpu, T left, T right) {
    switch (Operation) {
    case Alu::add:
        return add_with_carry<SetsFlags, T>(cpu, left, right, 0);
    case Alu::adc:
        return add_with_carry<SetsFlags, T>(cpu, left, right, cpu[slot::c]);
    case Alu::sub:
        return subtract<SetsFlags, T>(cpu, left, right);
    case Alu::sbc:
        return add_with_carry<SetsFlags, T>(cpu, left, ~right, cpu[slot::c]);
    case Alu::rsb:
        return subtract<SetsFlags, T>(cpu, right, left);
    case Alu::rsc:
        return add_with_carry<SetsFlags, T>(cpu, right, ~left, cpu[slot::c]);
    case Alu::and_:
        return left & right;
    case Alu::eor:
        return left ^ right;
    case Alu::orr:
        return left | right;
    case Alu::orn:
        return left | ~right;
    case Alu::bic:
        return left & ~right;
    case Alu::mov:
        return right;
    case Alu::mvn:
        return ~right;
    default:
        return left ^ ~right;
    }
}

}  // namespace pmusim::arm
