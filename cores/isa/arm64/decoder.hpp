#pragma once

#include <utility>

#include "cores/isa/arm64/state.hpp"
#include "cores/isa/block_builder.hpp"
#include "cores/isa/encoding.hpp"

namespace pmusim::arm64 {

namespace scratch {

inline constexpr Slot operand = slot::first_scratch;
/// What is written to XZR.
inline constexpr Slot discard = slot::first_scratch + 1;
/// An instruction that uses these two uses neither of those above.
inline constexpr Slot left_vector = slot::first_scratch;
inline constexpr Slot right_vector = slot::first_scratch + 2;

}  // namespace scratch

/// Thrown, before any op is emitted, for a reserved encoding. Where the manual lets a core choose, this one
/// refuses.
struct Refused {};

inline void refuse_if(bool condition) {
    if (condition) {
        throw Refused{};
    }
}

/// Turns register numbers into slots, and notes in the current instruction how they are used.
class Decoder {
public:
    explicit Decoder(BlockBuilder& builder) : block(builder) {}

    Instruction& instruction() { return block.current(); }
    u64 pc() { return instruction().location.pc; }

    /// For these two, register 31 is XZR.
    Slot source(unsigned number);
    Slot destination(unsigned number);
    /// For these two it is SP, and any other slot may be named as well.
    Slot reads(Slot source);
    Slot writes(Slot destination);

    /// The low `bits` bits of a vector register.
    Slot vector_source(unsigned number, unsigned bits);
    /// All of one: what an instruction does not fill, it clears.
    Slot vector_destination(unsigned number);
    /// A destination of which a part survives.
    Slot merges(Slot destination);

    /// The address is made of the sources noted so far.
    void accesses(MemoryUse::Kind kind, unsigned bytes, bool multiple = false);
    /// The instruction obeys FPCR and can raise exceptions.
    void uses_float_environment();

    void emit_constant(Slot destination, u64 value);
    /// destination = source & mask
    void emit_copy(Slot destination, Slot source, u64 mask = low_mask(64));
    /// Gives a scratch slot that holds a register, extended as an `option` field says.
    Slot emit_extension(Slot source, unsigned option);

    BlockBuilder& block;
};

using Row = Encoding<Decoder>;

void no_operation(Decoder& decoder, const Fields& fields);
void undefined(Decoder& decoder, const Fields& fields);

inline unsigned register_bits(const Fields& fields) {
    return fields.flag('X') ? 64 : 32;
}

inline unsigned vector_bits(const Fields& fields) {
    return fields.flag('Q') ? 128 : 64;
}

/// The core ignores the top byte of an address, as Linux has it do. Bit 55 tells the two halves apart.
constexpr u64 untagged(u64 address) {
    return sign_extend(address, 56);
}

template <auto Semantics>
inline constexpr OpHandler handler = BlockBuilder::handler<Semantics>();

/// One of two handlers, by the X field.
template <auto Narrow, auto Wide>
OpHandler handler_by_width(const Fields& fields) {
    return fields.flag('X') ? handler<Wide> : handler<Narrow>;
}

/// Calls `choose` with `index`, which is below `Count`, as a constant.
template <unsigned Count, typename Choose>
OpHandler handler_by_index(unsigned index, Choose choose) {
    const auto all = [&]<unsigned... Index>(std::integer_sequence<unsigned, Index...>) {
        return std::array<OpHandler, Count>{choose(std::integral_constant<unsigned, Index>{})...};
    };
    return all(std::make_integer_sequence<unsigned, Count>{})[index];
}

/// The type that a size field names.
template <unsigned Size>
using Unsigned = std::tuple_element_t<Size, std::tuple<u8, u16, u32, u64>>;
inline constexpr unsigned size_count = 4;

template <typename T>
inline constexpr unsigned bits_in = 8 * sizeof(T);

}  // namespace pmusim::arm64
