#pragma once

#include "cores/isa/decoder_base.hpp"
#include "cores/isa/mips/state.hpp"
#include "cores/isa/mips/tables.hpp"

namespace pmusim::mips {

using namespace isa;

namespace scratch {

/// This slot receives what is written to register 0.
inline constexpr Slot discard = slot::first_scratch;
inline constexpr Slot value = slot::first_scratch + 1;
inline constexpr Slot address = slot::first_scratch + 2;

}  // namespace scratch

inline constexpr affine::Format word_format{.bits = 32, .sign_extended = true};
inline constexpr affine::Format doubleword_format{};

/// This locates a floating-point register by its slot and, for a 32-bit value, the shift of its half.
struct FloatRegister {
    Slot slot = slot::zero;
    u8 shift = 0;
};

/// This decoder maps MIPS's register numbers to slots, and declares how the current instruction uses them.
class Decoder : public DecoderBase {
public:
    Decoder(BlockBuilder& builder, const MipsVariant& core) : DecoderBase(builder), variant(core) {}

    affine::Format register_format() const { return variant.is_64_bit ? doubleword_format : word_format; }
    u64 address_mask() const { return low_mask(register_format().bits); }
    bool is_big_endian() const { return variant.byte_order == std::endian::big; }

    /// These take a general register's number, or any other slot.
    Slot source(Slot number) const;
    Slot destination(Slot number) const;

    /// Returns the accumulator that the field A names, and refuses one that the core lacks. It declares
    /// nothing.
    Accumulator accumulator(const Fields& fields) const;

    /// Marks the instruction as emulated if the core has no FPU. Each instruction of coprocessor 1 must call
    /// this first.
    void use_fpu() const;
    FloatRegister float_source(unsigned number, unsigned bytes) const;
    FloatRegister float_destination(unsigned number, unsigned bytes) const;

    /// Describes the result to fast-forward. `sum.destination` is the slot that destination() returned.
    void describe(affine::Sum sum) const;
    void describe(affine::Comparison::Relation relation, affine::Term left, affine::Term right) const;

    /// `to` gets the 32 bits of `from`, sign-extended.
    void emit_read_half(Slot to, FloatRegister from) const;
    void emit_write_half(FloatRegister to, Slot from) const;
    /// Returns a scratch slot that is not zero if floating-point condition code `number` is set.
    Slot emit_float_condition(unsigned number) const;

    const MipsVariant& variant;
    /// A branch-likely sets this, since its delay slot runs only if it is taken.
    bool is_likely = false;

private:
    FloatRegister float_register(unsigned number, unsigned bytes) const;
};

// Most instructions use one of these two ops, which apply a function to two 64-bit values.

template <auto Function>
void run_on_registers(Cpu& cpu, const Op& op) {
    cpu[op.d] = Function(cpu[op.n], cpu[op.m]);
}

template <auto Function>
void run_on_immediate(Cpu& cpu, const Op& op) {
    cpu[op.d] = Function(cpu[op.n], op.imm);
}

/// Copies n to d if m is zero or, with `IfZero` false, if it is not.
template <bool IfZero>
void run_conditional_move(Cpu& cpu, const Op& op) {
    cpu[op.d] = (cpu[op.m] == 0) == IfZero ? cpu[op.n] : cpu[op.d];
}

inline Operands three_registers(const Decoder& decoder, const Fields& fields) {
    return {.d = decoder.destination(fields['d']),
            .n = decoder.source(fields['s']),
            .m = decoder.source(fields['t'])};
}

}  // namespace pmusim::mips
