#include "cores/isa/arm64/decoder.hpp"

namespace pmusim::arm64 {
namespace {

constexpr unsigned zero_register = 31;

void run_sign_extend(Cpu& cpu, const Op& op) {
    cpu[op.d] = sign_extend(cpu[op.n], op.shift);
}

}  // namespace

Slot Decoder::source(unsigned number) const {
    return number == zero_register ? slot::zero : reads(number);
}

Slot Decoder::destination(unsigned number) const {
    return number == zero_register ? scratch::discard : writes(number);
}

Slot Decoder::vector_source(unsigned number, unsigned bits) const {
    if (bits > 64) {
        reads(vector_slot(number) + 1);
    }
    return reads(vector_slot(number));
}

Slot Decoder::vector_destination(unsigned number) const {
    writes(vector_slot(number) + 1);
    return writes(vector_slot(number));
}

void Decoder::uses_float_environment() const {
    reads(fpcr::slot);
    merges(fpsr::slot);
}

Slot Decoder::emit_extension(Slot source, unsigned option) const {
    const u8 width = 8 << bits(option, 1, 0);
    if (test_bit(option, 2)) {
        block.emit<run_sign_extend>({.d = scratch::operand, .n = source, .shift = width});
    } else {
        emit_masked_copy(scratch::operand, source, low_mask(width));
    }
    return scratch::operand;
}

}  // namespace pmusim::arm64
