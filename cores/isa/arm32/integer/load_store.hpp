#pragma once

#include <tuple>

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

/// An element is what a load or store moves. Stores use only the values up to `pair`.
enum class Element : u8 { byte, halfword, word, pair, signed_byte, signed_halfword };

template <Element Moved>
using ValueOf = std::tuple_element_t<static_cast<u8>(Moved), std::tuple<u8, u16, u32, u64, i8, i16>>;

constexpr u16 size_of(Element element) {
    constexpr std::array<u16, 6> sizes = {1, 2, 4, 8, 1, 2};
    return sizes[static_cast<u8>(element)];
}

/// Returns the second register of a pair. It is u or, in ARM state, the register after t, and then t must be
/// even.
u32 second_register(const Fields& fields);

/// The core cannot transfer several words from an unaligned address. Under the kernel model the access
/// completes and then traps, as if the kernel had emulated it. A real kernel gets the alignment fault.
inline void emulate_if_unaligned(Cpu& cpu, const Op& op, u32 address, Access access) {
    if (address % 4 != 0) [[unlikely]] {
        if (cpu.privileged != nullptr) {
            throw Fault{&op, {TrapKind::alignment_fault, access, address}};
        }
        cpu.trap_afterwards(op, TrapKind::emulated_unaligned);
    }
}

// The offset is i, j or a shifted m. Without P, U and W it is added and nothing is written back. A pattern
// without n uses `implied_base`.
void decode_load(Decoder& decoder, const Fields& fields, Element element, Slot implied_base);
void decode_store(Decoder& decoder, const Fields& fields, Element element, Slot implied_base);

template <Element Moved, Slot ImpliedBase = pc>
void load(Decoder& decoder, const Fields& fields) {
    decode_load(decoder, fields, Moved, ImpliedBase);
}

template <Element Moved, Slot ImpliedBase = pc>
void store(Decoder& decoder, const Fields& fields) {
    decode_store(decoder, fields, Moved, ImpliedBase);
}

/// Decodes PLD and PLDW, and treats PLI as PLD. The PC-relative forms fetch nothing.
void preload(Decoder& decoder, const Fields& fields);
/// Decodes the Thumb form of preload() that subtracts its offset.
void preload_below(Decoder& decoder, const Fields& fields);

}  // namespace pmusim::arm32::integer
