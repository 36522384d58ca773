// This file implements Advanced SIMD's loads and stores of structures.

#include <cstring>

#include "cores/isa/arm64/tables.hpp"
#include "cores/isa/arm64/vectors.hpp"

namespace pmusim::arm64 {
namespace {

using Kind = MemoryUse::Kind;

constexpr unsigned vector_bytes = 16;
constexpr unsigned most_registers = 4;

/// A layout says which elements of which registers are moved. It fits in an op's `imm`.
struct Layout {
    u8 first_register = 0;
    u8 registers = 0;
    u8 element_bytes = 0;
    u8 first_element = 0;
    /// This is the number of elements moved in each register.
    u8 elements = 0;
    /// Memory holds one element of each register in turn, instead of one register after another.
    bool interleaved = false;
    /// A load clears the parts of its registers that it does not fill.
    bool clears = false;
    /// This is added to the base on write-back, as is register m.
    u8 increment = 0;

    unsigned bytes() const { return registers * elements * element_bytes; }
    unsigned register_number(unsigned member) const { return (first_register + member) % vector_count; }
};

using Buffer = std::array<std::byte, most_registers * vector_bytes>;

/// Calls `copy` for each contiguous chunk, with its address in a register, its address in `buffer` and its
/// size.
template <typename Copy>
void for_each_chunk(Cpu& cpu, Layout layout, Buffer& buffer, Copy copy) {
    const unsigned chunks = layout.interleaved ? layout.elements : 1;
    const unsigned size = layout.element_bytes * layout.elements / chunks;
    std::byte* in_memory = buffer.data();
    for (unsigned chunk = 0; chunk < chunks; ++chunk) {
        for (unsigned member = 0; member < layout.registers; ++member) {
            auto* vector = reinterpret_cast<std::byte*>(&cpu[vector_slot(layout.register_number(member))]);
            copy(vector + (layout.first_element + chunk) * layout.element_bytes, in_memory, size);
            in_memory += size;
        }
    }
}

void run_load(Cpu& cpu, const Op& op) {
    const auto layout = std::bit_cast<Layout>(op.imm);
    Buffer buffer;
    cpu.memory.load_bytes(op, untagged(cpu[op.n]), std::span(buffer).first(layout.bytes()),
                          layout.element_bytes);
    for (unsigned member = 0; layout.clears && member < layout.registers; ++member) {
        write_vector(cpu, vector_slot(layout.register_number(member)), {});
    }
    for_each_chunk(cpu, layout, buffer,
                   [](std::byte* in_register, const std::byte* in_memory, unsigned size) {
                       std::memcpy(in_register, in_memory, size);
                   });
    cpu[op.d] = cpu[op.n] + cpu[op.m] + layout.increment;
}

void run_store(Cpu& cpu, const Op& op) {
    const auto layout = std::bit_cast<Layout>(op.imm);
    Buffer buffer;
    for_each_chunk(cpu, layout, buffer,
                   [](const std::byte* in_register, std::byte* in_memory, unsigned size) {
                       std::memcpy(in_memory, in_register, size);
                   });
    cpu.memory.store_bytes(op, untagged(cpu[op.n]), std::span(buffer).first(layout.bytes()),
                           layout.element_bytes);
    cpu[op.d] = cpu[op.n] + cpu[op.m] + layout.increment;
}

void describe_register(Decoder& decoder, Layout layout, unsigned number, bool loads) {
    const unsigned bits = 8 * layout.element_bytes;
    const Slot first = place_of(number, layout.first_element, bits).slot;
    if (!loads) {
        decoder.reads(first);
        decoder.reads(place_of(number, layout.first_element + layout.elements - 1, bits).slot);
    } else if (layout.clears) {
        decoder.vector_destination(number);
    } else {
        decoder.merges(first);
    }
}

void emit(Decoder& decoder, const Fields& fields, Layout layout, bool loads) {
    refuse_if(!fields.flag('P') && fields['m'] != 0);
    layout.first_register = fields['t'];
    Operands operands{.d = scratch::discard, .n = decoder.reads(fields['n']), .m = slot::zero};
    if (fields.flag('P')) {
        operands.d = decoder.writes(operands.n);
        operands.m = decoder.source(fields['m']);
        layout.increment = operands.m == slot::zero ? layout.bytes() : 0;
    }
    decoder.accesses(loads ? Kind::load : Kind::store, layout.bytes(), layout.bytes() > sizeof(u64));
    decoder.instruction().memory.written_back = decoder.instruction().destinations;
    for (unsigned member = 0; member < layout.registers; ++member) {
        describe_register(decoder, layout, layout.register_number(member), loads);
    }
    operands.imm = std::bit_cast<u64>(layout);
    decoder.block.append(loads ? handler<run_load> : handler<run_store>, operands);
}

template <u8 Registers, bool Interleaved>
void multiple(Decoder& decoder, const Fields& fields) {
    const auto element_bytes = static_cast<u8>(bit(fields['z']));
    const auto elements = static_cast<u8>(vector_bits(fields) / 8 / element_bytes);
    refuse_if(Interleaved && elements == 1);
    emit(decoder, fields,
         {.registers = Registers,
          .element_bytes = element_bytes,
          .elements = elements,
          .interleaved = Interleaved,
          .clears = true},
         fields.flag('L'));
}

u8 structure_size(const Fields& fields) {
    return (fields['r'] << 1 | fields['R']) + 1;
}

template <u8 ElementBytes>
void single(Decoder& decoder, const Fields& fields) {
    emit(decoder, fields,
         {.registers = structure_size(fields),
          .element_bytes = ElementBytes,
          .first_element = static_cast<u8>(fields['i']),
          .elements = 1},
         fields.flag('L'));
}

void replicating(Decoder& decoder, const Fields& fields) {
    const unsigned bits = 8U << fields['z'];
    const Layout layout{.first_register = static_cast<u8>(fields['t']),
                        .registers = structure_size(fields),
                        .element_bytes = static_cast<u8>(bits / 8),
                        .elements = 1,
                        .clears = true};
    emit(decoder, fields, layout, true);
    for (unsigned member = 0; member < layout.registers; ++member) {
        const Slot vector = vector_slot(layout.register_number(member));
        emit_duplicate(decoder, vector, {vector, 0}, bits, vector_bits(fields) / bits);
    }
}

// clang-format off
constexpr Row rows[] = {
    {"ld4, st4",            "0Q 001100 P L 0 mmmmm 0000 zz nnnnn ttttt",  multiple<4, true>},
    {"ld1, st1 (four)",     "0Q 001100 P L 0 mmmmm 0010 zz nnnnn ttttt",  multiple<4, false>},
    {"ld3, st3",            "0Q 001100 P L 0 mmmmm 0100 zz nnnnn ttttt",  multiple<3, true>},
    {"ld1, st1 (three)",    "0Q 001100 P L 0 mmmmm 0110 zz nnnnn ttttt",  multiple<3, false>},
    {"ld1, st1 (one)",      "0Q 001100 P L 0 mmmmm 0111 zz nnnnn ttttt",  multiple<1, false>},
    {"ld2, st2",            "0Q 001100 P L 0 mmmmm 1000 zz nnnnn ttttt",  multiple<2, true>},
    {"ld1, st1 (two)",      "0Q 001100 P L 0 mmmmm 1010 zz nnnnn ttttt",  multiple<2, false>},
    {"ldn, stn (byte)",     "0i 001101 P L R mmmmm 00r i ii nnnnn ttttt", single<1>},
    {"ldn, stn (halfword)", "0i 001101 P L R mmmmm 01r i i0 nnnnn ttttt", single<2>},
    {"ldn, stn (word)",     "0i 001101 P L R mmmmm 10r i 00 nnnnn ttttt", single<4>},
    {"ldn, stn (double)",   "0i 001101 P L R mmmmm 10r 0 01 nnnnn ttttt", single<8>},
    {"ldnr",                "0Q 001101 P 1 R mmmmm 11r 0 zz nnnnn ttttt", replicating},
};
// clang-format on

}  // namespace

std::span<const Row> structure_encodings() {
    return rows;
}

}  // namespace pmusim::arm64
