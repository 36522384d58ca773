// This file implements the loads and stores of the extension registers.

#include <algorithm>

#include "cores/isa/arm32/extension/decoder.hpp"
#include "cores/isa/simd/lanes.hpp"

namespace pmusim::arm32 {
namespace {

constexpr u8 word_size = 4;
constexpr u8 doubleword_size = 8;

/// `shift` is the alignment that the instruction demands.
u32 checked_address(Cpu& cpu, const Op& op, u64 offset, Access access) {
    const auto address = static_cast<u32>(cpu[op.n] + offset);
    DataPort::require_alignment(op, address, op.shift, access);
    return address;
}

/// These two move `m` bytes, in elements of `option` bytes, starting with the word `d` of the slots.
void load_range(Cpu& cpu, const Op& op) {
    cpu.memory.load_bytes(op, checked_address(cpu, op, op.imm, Access::read),
                          {register_bytes(cpu, op.d), op.m}, op.option);
}

void store_range(Cpu& cpu, const Op& op) {
    cpu.memory.store_bytes(op, checked_address(cpu, op, op.imm, Access::write),
                           {register_bytes(cpu, op.d), op.m}, op.option);
}

/// These two are the fast paths for one register. A double that is only word-aligned takes the general path,
/// so that it does not count as an unaligned access.
template <typename T>
void load_register(Cpu& cpu, const Op& op) {
    if (const auto address = static_cast<u32>(cpu[op.n] + op.imm); address % sizeof(T) == 0) [[likely]] {
        write_words(cpu, op.d, cpu.memory.load<T>(op, address));
    } else {
        load_range(cpu, op);
    }
}

template <typename T>
void store_register(Cpu& cpu, const Op& op) {
    if (const auto address = static_cast<u32>(cpu[op.n] + op.imm); address % sizeof(T) == 0) [[likely]] {
        cpu.memory.store(op, address, read_words<T>(cpu, op.d));
    } else {
        store_range(cpu, op);
    }
}

void advance_base(Cpu& cpu, const Op& op) {
    cpu[op.n] = static_cast<u32>(cpu[op.n] + cpu[op.m] + op.imm);
}

/// Structures lie one after another in memory. Each member goes to a register of its own, and each structure
/// to a lane. This description of them fits in an op's `imm`.
struct Structures {
    u8 members = 1;
    /// This is the distance from one member's register to the next member's.
    u8 spacing = 1;
    u8 element_size = 1;
    u8 first_lane = 0;
    u32 count = 1;

    unsigned bytes() const { return count * members * element_size; }
};

using StructureBuffer = std::array<std::byte, 4 * doubleword_size>;

/// Calls `visit` with each element's place in the registers and in `buffer`, and its size.
template <typename Visit>
void for_each_element(Cpu& cpu, const Op& op, StructureBuffer& buffer, Visit visit) {
    const auto layout = std::bit_cast<Structures>(op.imm);
    std::byte* in_memory = buffer.data();
    for (unsigned index = 0; index < layout.count; ++index) {
        std::byte* lane = register_bytes(cpu, op.d) + (layout.first_lane + index) * layout.element_size;
        for (unsigned member = 0; member < layout.members; ++member) {
            visit(lane + member * layout.spacing * doubleword_size, in_memory, layout.element_size);
            in_memory += layout.element_size;
        }
    }
}

void load_structures(Cpu& cpu, const Op& op) {
    const auto layout = std::bit_cast<Structures>(op.imm);
    StructureBuffer buffer{};
    cpu.memory.load_bytes(op, checked_address(cpu, op, 0, Access::read),
                          std::span(buffer).first(layout.bytes()), layout.element_size);
    for_each_element(cpu, op, buffer, [](std::byte* lane, const std::byte* in_memory, unsigned size) {
        std::memcpy(lane, in_memory, size);
    });
}

void store_structures(Cpu& cpu, const Op& op) {
    const auto layout = std::bit_cast<Structures>(op.imm);
    StructureBuffer buffer{};
    for_each_element(cpu, op, buffer, [](const std::byte* lane, std::byte* in_memory, unsigned size) {
        std::memcpy(in_memory, lane, size);
    });
    cpu.memory.store_bytes(op, checked_address(cpu, op, 0, Access::write),
                           std::span(buffer).first(layout.bytes()), layout.element_size);
}

void replicate_first_lane(Cpu& cpu, const Op& op) {
    cpu[op.d] = simd::replicate(cpu[op.m], op.option);
}

// The decode functions follow. In the patterns, n is the base register and L is set for a load.

void describe_access(ExtensionDecoder& decoder, bool load, Slot base, unsigned bytes) {
    Instruction& instruction = decoder.instruction();
    instruction.work = load ? Work::load : Work::store;
    instruction.memory.kind = load ? MemoryUse::Kind::load : MemoryUse::Kind::store;
    instruction.memory.bytes = static_cast<u16>(bytes);
    instruction.memory.multiple = bytes > doubleword_size;
    if (base != slot::zero) {
        instruction.memory.address.add(decoder.reads(base));
    }
}

void write_back(ExtensionDecoder& decoder, Slot base, Slot index, i64 offset) {
    decoder.instruction().memory.written_back.add(decoder.writes(base));
    decoder.block.emit<advance_base>({.n = base, .m = index, .imm = static_cast<u64>(offset)});
}

struct Alignment {
    /// The instruction faults unless its address is a multiple of this.
    u8 demanded = word_size;
    u8 element_size = word_size;
};

OpHandler range_handler(bool load, RegisterRange range) {
    switch (range.bytes()) {
    case word_size:
        return load ? BlockBuilder::handler<load_register<u32>>()
                    : BlockBuilder::handler<store_register<u32>>();
    case doubleword_size:
        return load ? BlockBuilder::handler<load_register<u64>>()
                    : BlockBuilder::handler<store_register<u64>>();
    default:
        return load ? BlockBuilder::handler<load_range>() : BlockBuilder::handler<store_range>();
    }
}

void transfer_range(ExtensionDecoder& decoder, const Fields& fields, RegisterRange range, i64 offset,
                    Alignment alignment = {}) {
    const bool load = fields.flag('L');
    auto base = static_cast<Slot>(fields['n']);
    if (base == pc_number) {
        base = slot::zero;
        offset += static_cast<i64>(align_down(decoder.pc_value, word_size));
    }
    describe_access(decoder, load, base, range.bytes());
    decoder.block.append(range_handler(load, range),
                         {.d = (load ? decoder.writes(range) : decoder.reads(range)).first_word,
                          .n = base,
                          .m = static_cast<u8>(range.bytes()),
                          .shift = alignment.demanded,
                          .option = alignment.element_size,
                          .imm = static_cast<u64>(offset)});
}

void decode_register(ExtensionDecoder& decoder, const Fields& fields) {
    const i64 distance = word_size * fields['i'];
    transfer_range(decoder, fields, float_register(fields, 'd', fields.flag('z')),
                   fields.flag('U') ? distance : -distance);
}

template <bool Increment>
void decode_list(ExtensionDecoder& decoder, const Fields& fields) {
    constexpr unsigned most_registers = 16;
    // An odd count with doubles is FLDMX or FSTMX, which leave one word unused.
    const unsigned words = fields['i'];
    const RegisterRange list = fields.flag('z')
                                   ? RegisterRange::doubles(double_number(fields, 'd'), words / 2)
                                   : RegisterRange::singles(single_number(fields, 'd'), words);
    const bool writes_back = fields.flag('W') || !Increment;
    refuse_unless(list.doublewords() <= most_registers && (!writes_back || fields['n'] != pc_number));

    const i64 length = word_size * words;
    transfer_range(decoder, fields, list, Increment ? 0 : -length);
    if (writes_back) {
        write_back(decoder, core_register(fields, 'n'), slot::zero, Increment ? length : -length);
    }
}

/// The field m is r15 for no write-back, r13 for the size of the transfer, or else a register to add.
void post_index(ExtensionDecoder& decoder, const Fields& fields) {
    constexpr Slot by_size = 13;
    const Slot base = core_register(fields, 'n');
    const auto index = static_cast<Slot>(fields['m']);
    if (index == by_size) {
        write_back(decoder, base, slot::zero, decoder.instruction().memory.bytes);
    } else if (index != pc_number) {
        decoder.instruction().memory.address.add(decoder.reads(index));
        write_back(decoder, base, index, 0);
    }
}

/// Returns the registers that take part.
SlotSet transfer_structures(ExtensionDecoder& decoder, const Fields& fields, bool load, Structures layout,
                            unsigned alignment) {
    const unsigned first = double_number(fields, 'd');
    const unsigned length = divide_rounding_up(layout.count * layout.element_size, doubleword_size);
    SlotSet registers;
    for (unsigned member = 0; member < layout.members; ++member) {
        registers |= RegisterRange::doubles(first + member * layout.spacing, length).slots();
    }
    const Slot base = core_register(fields, 'n');
    describe_access(decoder, load, base, layout.bytes());
    (load ? decoder.instruction().destinations : decoder.instruction().sources) |= registers;
    decoder.block.append(
        load ? BlockBuilder::handler<load_structures>() : BlockBuilder::handler<store_structures>(),
        {.d = RegisterRange::doubles(first).first_word,
         .n = base,
         .shift = static_cast<u8>(alignment),
         .imm = std::bit_cast<u64>(layout)});
    post_index(decoder, fields);
    return registers;
}

u8 element_size(const Fields& fields) {
    return static_cast<u8>(bit(fields['z']));
}

u8 spacing(const Fields& fields) {
    return fields.flag('T') ? 2 : 1;
}

/// The alignment must divide the size of the transfer.
u8 whole_register_alignment(const Fields& fields, unsigned registers) {
    const unsigned alignment = fields.flag('a') ? word_size << fields['a'] : 1;
    refuse_unless(registers * doubleword_size % alignment == 0);
    return static_cast<u8>(alignment);
}

template <unsigned Registers>
void decode_elements(ExtensionDecoder& decoder, const Fields& fields) {
    refuse_unless(fields['n'] != pc_number);
    transfer_range(decoder, fields, RegisterRange::doubles(double_number(fields, 'd'), Registers), 0,
                   {whole_register_alignment(fields, Registers), element_size(fields)});
    post_index(decoder, fields);
}

template <u8 Members, u8 RegistersEach = 1>
void decode_structures(ExtensionDecoder& decoder, const Fields& fields) {
    const u8 size = element_size(fields);
    refuse_unless(size < doubleword_size);
    const Structures layout{.members = Members,
                            .spacing = std::max(spacing(fields), RegistersEach),
                            .element_size = size,
                            .count = u32{RegistersEach * doubleword_size} / size};
    transfer_structures(decoder, fields, fields.flag('L'), layout,
                        whole_register_alignment(fields, Members * RegistersEach));
}

/// An instruction can demand that one structure be aligned to its own size, if that is a power of two above
/// 1.
unsigned structure_alignment(const Structures& layout, bool aligned) {
    refuse_unless(!aligned || (layout.bytes() > 1 && std::has_single_bit(layout.bytes())));
    return aligned ? layout.bytes() : 1;
}

/// A word-sized lane has two bits for the alignment, whose meaning depends on the number of members.
unsigned word_lane_alignment(const Structures& layout, unsigned field) {
    if (layout.members == 4) {
        refuse_unless(field != 0b11);
        return field != 0 ? word_size << field : 1;
    }
    refuse_unless(field == 0 || field == (layout.members == 1 ? 0b11 : 0b01));
    return structure_alignment(layout, field != 0);
}

/// In this function and the next, k is the number of members minus one.
template <u8 Size>
void decode_one_lane(ExtensionDecoder& decoder, const Fields& fields) {
    const Structures layout{.members = static_cast<u8>(fields['k'] + 1),
                            .spacing = spacing(fields),
                            .element_size = Size,
                            .first_lane = static_cast<u8>(fields['x'])};
    refuse_unless(layout.members > 1 || layout.spacing == 1);
    const unsigned alignment = Size == word_size ? word_lane_alignment(layout, fields['a'])
                                                 : structure_alignment(layout, fields.flag('a'));
    const SlotSet registers = transfer_structures(decoder, fields, fields.flag('L'), layout, alignment);
    if (fields.flag('L')) {
        decoder.instruction().merged |= registers;
    }
}

void decode_all_lanes(ExtensionDecoder& decoder, const Fields& fields) {
    // A size of 8 stands for four words that are aligned to 16 bytes; with a size of 4 they need only 8.
    const bool fully_aligned = element_size(fields) == doubleword_size;
    const Structures layout{.members = static_cast<u8>(fields['k'] + 1),
                            .spacing = spacing(fields),
                            .element_size = std::min(element_size(fields), word_size)};
    refuse_unless(!fully_aligned || (layout.members == 4 && fields.flag('a')));
    const unsigned alignment = std::min(structure_alignment(layout, fields.flag('a')),
                                        fully_aligned ? layout.bytes() : doubleword_size);
    // With one member, T asks for a second copy.
    const bool copied = layout.members == 1 && fields.flag('T');
    const RegisterRange first =
        decoder.writes(RegisterRange::doubles(double_number(fields, 'd'), copied ? 2 : 1));

    transfer_structures(decoder, fields, true, layout, alignment).for_each([&](Slot loaded) {
        decoder.block.emit<replicate_first_lane>(
            {.d = loaded, .m = loaded, .option = static_cast<u8>(8 * layout.element_size)});
    });
    if (copied) {
        decoder.emit_copy(first.slot(1), first.slot());
    }
}

// clang-format off
constexpr auto table = std::to_array<ExtensionEncoding>({
    {"vldr/vstr",     "---- 1101 UD0L nnnn dddd 101z iiii iiii", decode_register},
    {"vldmia/vstmia", "---- 1100 1DWL nnnn dddd 101z iiii iiii", decode_list<true>},
    {"vldmdb/vstmdb", "---- 1101 0D1L nnnn dddd 101z iiii iiii", decode_list<false>},

    {"vld1/vst1",     "1111 0100 0DL0 nnnn dddd 0111 zzaa mmmm", decode_elements<1>},
    {"vld1/vst1",     "1111 0100 0DL0 nnnn dddd 1010 zzaa mmmm", decode_elements<2>},
    {"vld1/vst1",     "1111 0100 0DL0 nnnn dddd 0110 zzaa mmmm", decode_elements<3>},
    {"vld1/vst1",     "1111 0100 0DL0 nnnn dddd 0010 zzaa mmmm", decode_elements<4>},
    {"vld2/vst2",     "1111 0100 0DL0 nnnn dddd 100T zzaa mmmm", decode_structures<2>},
    {"vld2/vst2",     "1111 0100 0DL0 nnnn dddd 0011 zzaa mmmm", decode_structures<2, 2>},
    {"vld3/vst3",     "1111 0100 0DL0 nnnn dddd 010T zzaa mmmm", decode_structures<3>},
    {"vld4/vst4",     "1111 0100 0DL0 nnnn dddd 000T zzaa mmmm", decode_structures<4>},
    {"vldn/vstn.8",   "1111 0100 1DL0 nnnn dddd 00kk xxxa mmmm", decode_one_lane<1>},
    {"vldn/vstn.16",  "1111 0100 1DL0 nnnn dddd 01kk xxTa mmmm", decode_one_lane<2>},
    {"vldn/vstn.32",  "1111 0100 1DL0 nnnn dddd 10kk xTaa mmmm", decode_one_lane<4>},
    {"vldn",          "1111 0100 1D10 nnnn dddd 11kk zzTa mmmm", decode_all_lanes},
});
// clang-format on

}  // namespace

std::span<const ExtensionEncoding> extension_load_store_encodings() {
    return table;
}

}  // namespace pmusim::arm32
