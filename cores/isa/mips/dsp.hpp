#pragma once

#include <algorithm>
#include <limits>

#include "cores/isa/mips/decoder.hpp"

/// This namespace holds what the instructions of the DSP extension share.
namespace pmusim::mips::dsp {

/// These are the bits of DSPControl.ouflag, named for what overflowed. Bits 0 to 3 belong to the
/// accumulators.
enum class Overflow : u8 { sum = 4, product, shift, extraction };

/// These are the operands of a DSP instruction.
struct Inputs {
    /// This is the register s, or the immediate that stands in its place.
    u32 s;
    u32 t;
    u64& control;

    void set(Field field, u64 value) const { control = (control & ~field.mask()) | field.with(value); }
    void raise(Overflow flag) const { control |= ouflag.with(bit(static_cast<unsigned>(flag))); }

    /// Saturates `value` to `Narrow`, and raises the flag if that changes it.
    template <typename Narrow>
    Narrow saturate(i128 value, Overflow flag) const {
        using Limits = std::numeric_limits<Narrow>;
        const i128 fitted = std::clamp<i128>(value, Limits::min(), Limits::max());
        if (fitted != value) {
            raise(flag);
        }
        return static_cast<Narrow>(fitted);
    }
};

inline Inputs inputs_of(Cpu& cpu, const Op& op) {
    return {static_cast<u32>(cpu[op.n] + op.imm), static_cast<u32>(cpu[op.m]), cpu[dsp_control]};
}

/// Declares the inputs. An instruction that only sets bits of DSPControl does not wait for its old value.
inline Operands declare_inputs(const Decoder& decoder, const Fields& fields, bool reads_control) {
    decoder.merges(dsp_control);
    if (reads_control) {
        decoder.source(dsp_control);
    }
    return {.n = decoder.source(fields['s']), .m = decoder.source(fields['t']), .imm = fields['i']};
}

template <typename Lane>
constexpr i64 lane(u32 word, unsigned index) {
    return static_cast<Lane>(word >> index * bits_in<Lane>);
}

/// Returns the product of two Q15 fractions as a Q31 fraction.
inline i32 fractional_product(const Inputs& in, unsigned index, Overflow flag) {
    return in.saturate<i32>(2 * lane<i16>(in.s, index) * lane<i16>(in.t, index), flag);
}

constexpr i128 shift_right_rounding(i128 value, unsigned amount) {
    return ((2 * value >> amount) + 1) >> 1;
}

}  // namespace pmusim::mips::dsp
