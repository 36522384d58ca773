#pragma once

#include "cores/isa/arm64/decoder.hpp"
#include "cores/isa/simd/lanes.hpp"

/// Ops use these functions to access vector registers and the floating-point environment.
namespace pmusim::arm64 {

/// Returns element `index` of the vector that starts at slot `vector`.
inline u64 read_element(const Cpu& cpu, Slot vector, unsigned index, unsigned bits) {
    const unsigned position = index * bits;
    return (cpu[vector + position / 64] >> position % 64) & low_mask(bits);
}

inline void write_element(u64* vector, unsigned index, unsigned bits, u64 value) {
    const unsigned position = index * bits;
    const Field place{position % 64 + bits - 1, position % 64};
    vector[position / 64] = (vector[position / 64] & ~place.mask()) | place.with(value);
}

inline void write_vector(Cpu& cpu, Slot vector, simd::Vector value) {
    cpu[vector] = value[0];
    cpu[vector + 1] = value[1];
}

/// This gives the slot that holds an element, and the element's index within that slot.
struct ElementPlace {
    Slot slot;
    u8 index;
};

constexpr ElementPlace place_of(unsigned vector_number, unsigned index, unsigned bits) {
    const unsigned per_slot = 64 / bits;
    return {static_cast<Slot>(vector_slot(vector_number) + index / per_slot),
            static_cast<u8>(index % per_slot)};
}

inline ieee::Environment environment_of(const Cpu& cpu) {
    const u64 control = cpu[fpcr::slot];
    const bool flushes = fpcr::fz.of(control) != 0;
    return {.rounding = static_cast<ieee::Rounding>(fpcr::rmode.of(control)),
            .flush_operands = flushes,
            .flush_results = flushes,
            .default_nan = fpcr::dn.of(control) != 0,
            .raised = static_cast<u8>(cpu[fpsr::slot])};
}

inline void record_exceptions(Cpu& cpu, const ieee::Environment& environment) {
    cpu[fpsr::slot] |= environment.raised;
}

/// Fills the first `count` elements of `destination` with one element, and clears the rest.
void emit_duplicate(Decoder& decoder, Slot destination, ElementPlace source, unsigned bits, unsigned count);
/// Gathers the even elements of n and m into d, or the odd ones. Each vector has `count` elements.
void emit_unzip(Decoder& decoder, Operands registers, unsigned bits, unsigned count, bool odd);

}  // namespace pmusim::arm64
