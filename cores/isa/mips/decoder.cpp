#include "cores/isa/mips/decoder.hpp"

namespace pmusim::mips {
namespace {

void run_read_half(Cpu& cpu, const Op& op) {
    cpu[op.d] = extend_word(cpu[op.n] >> op.shift);
}

void run_write_half(Cpu& cpu, const Op& op) {
    const u64 half = low_mask(32) << op.shift;
    cpu[op.d] = (cpu[op.d] & ~half) | (cpu[op.n] << op.shift & half);
}

void run_float_condition(Cpu& cpu, const Op& op) {
    cpu[op.d] = cpu[float_conditions] & op.imm;
}

}  // namespace

Slot Decoder::source(Slot number) const {
    return number == 0 ? slot::zero : reads(number);
}

Slot Decoder::destination(Slot number) const {
    return number == 0 ? scratch::discard : writes(number);
}

Accumulator Decoder::accumulator(const Fields& fields) const {
    refuse_if(fields['A'] != 0 && !variant.has_dsp);
    return accumulators[fields['A']];
}

void Decoder::use_fpu() const {
    if (!variant.has_fpu) {
        instruction().emulated = true;
        // The trap to the kernel's emulator would clear the reservation.
        emit_clear_reservation();
    }
}

FloatRegister Decoder::float_register(unsigned number, unsigned bytes) const {
    if (variant.is_64_bit || number % 2 == 0) {
        return {fpr(number)};
    }
    refuse_if(bytes == sizeof(u64));
    return {fpr(number - 1), 32};
}

FloatRegister Decoder::float_source(unsigned number, unsigned bytes) const {
    const FloatRegister place = float_register(number, bytes);
    source(place.slot);
    return place;
}

FloatRegister Decoder::float_destination(unsigned number, unsigned bytes) const {
    const FloatRegister place = float_register(number, bytes);
    if (bytes == sizeof(u64)) {
        destination(place.slot);
    } else {
        merges(place.slot);
    }
    return place;
}

void Decoder::describe(affine::Sum sum) const {
    if (sum.destination == scratch::discard) {
        sum.destination.reset();
    }
    instruction().affine = sum;
}

void Decoder::describe(affine::Comparison::Relation relation, affine::Term left, affine::Term right) const {
    instruction().affine = affine::Comparison{relation, left, right, register_format().bits};
}

void Decoder::emit_read_half(Slot to, FloatRegister from) const {
    block.emit<run_read_half>({.d = to, .n = from.slot, .shift = from.shift});
}

void Decoder::emit_write_half(FloatRegister to, Slot from) const {
    block.emit<run_write_half>({.d = to.slot, .n = from, .shift = to.shift});
}

Slot Decoder::emit_float_condition(unsigned number) const {
    source(float_conditions);
    block.emit<run_float_condition>({.d = scratch::value, .imm = bit(number)});
    return scratch::value;
}

}  // namespace pmusim::mips
