// This file implements the Advanced SIMD instructions that only rearrange elements.

#include "cores/isa/arm32/extension/simd_permute.hpp"

namespace pmusim::arm32 {
namespace {

using Bytes = std::array<u8, sizeof(u64)>;

/// Each byte of `imm` chooses the source of one byte of the result. The sources are numbered through the
/// quadword at n, and then through the one at m.
void gather(Cpu& cpu, const Op& op) {
    const std::array sources = {cpu[op.n], cpu[op.n + 1], cpu[op.m], cpu[op.m + 1]};
    const auto bytes = std::bit_cast<std::array<u8, sizeof sources>>(sources);
    u64 result = 0;
    for (unsigned place = 0; place < 64; place += 8) {
        result |= u64{bytes[static_cast<u8>(op.imm >> place)]} << place;
    }
    cpu[op.d] = result;
}

/// The table is the `imm` bytes that start at word n. An index beyond the table takes the lane's byte from
/// slot a.
void look_up(Cpu& cpu, const Op& op) {
    const auto indices = std::bit_cast<Bytes>(cpu[op.m]);
    auto result = std::bit_cast<Bytes>(cpu[op.a]);
    for (std::size_t lane = 0; lane < result.size(); ++lane) {
        if (indices[lane] < op.imm) {
            result[lane] = static_cast<u8>(register_bytes(cpu, op.n)[indices[lane]]);
        }
    }
    cpu[op.d] = std::bit_cast<u64>(result);
}

RegisterRange operand(const Fields& fields, char letter) {
    return vector_register(fields, letter, fields.flag('Q'));
}

unsigned element_width(const Fields& fields) {
    return 8U << fields['z'];
}

void copy_from(ExtensionDecoder& decoder, RegisterRange destination, Slot first_source) {
    decoder.writes(destination);
    for (unsigned half = 0; half < destination.doublewords(); ++half) {
        decoder.emit_copy(destination.slot(half), static_cast<Slot>(first_source + half));
    }
}

void permute(ExtensionDecoder& decoder, RegisterRange destination, RegisterRange first, RegisterRange second,
             unsigned width, const Permutation& source_of) {
    decoder.instruction().work = Work::simd;
    const RegisterRange result = permute_to_scratch(decoder, destination.doublewords(), decoder.reads(first),
                                                    decoder.reads(second), width, source_of);
    copy_from(decoder, destination, result.slot());
}

void decode_extract(ExtensionDecoder& decoder, const Fields& fields) {
    const RegisterRange destination = operand(fields, 'd');
    const unsigned start = fields['i'];
    refuse_unless(start < destination.bytes());
    permute(decoder, destination, operand(fields, 'n'), operand(fields, 'm'), 8,
            [=](unsigned lane) { return start + lane; });
}

template <unsigned GroupWidth>
void decode_reverse(ExtensionDecoder& decoder, const Fields& fields) {
    const unsigned width = element_width(fields);
    refuse_unless(width < GroupWidth);
    const RegisterRange source = operand(fields, 'm');
    permute(decoder, operand(fields, 'd'), source, source, width,
            [=](unsigned lane) { return lane ^ (GroupWidth / width - 1); });
}

template <unsigned Width>
void decode_duplicate(ExtensionDecoder& decoder, const Fields& fields) {
    const RegisterRange source = vector_register(fields, 'm', false);
    permute(decoder, operand(fields, 'd'), source, source, Width,
            [&](unsigned /*lane*/) { return fields['x']; });
}

// These permute two registers in place. Each register has `count` elements.

unsigned swapped(unsigned lane, unsigned count) {
    return lane ^ count;
}

unsigned transposed(unsigned lane, unsigned count) {
    const bool on_diagonal = lane % 2 == lane / count;
    return on_diagonal ? lane : lane ^ count ^ 1;
}

unsigned zipped(unsigned lane, unsigned count) {
    return lane / 2 + count * (lane % 2);
}

template <auto SourceOf, unsigned FewestElements = 2>
void decode_in_place(ExtensionDecoder& decoder, const Fields& fields) {
    const RegisterRange first = decoder.reads(operand(fields, 'd'));
    const RegisterRange second = decoder.reads(operand(fields, 'm'));
    const unsigned width = element_width(fields);
    const unsigned count = first.bits() / width;
    refuse_unless(width < 64 && count >= FewestElements);

    decoder.instruction().work = Work::simd;
    const RegisterRange result = permute_to_scratch(decoder, 2 * first.doublewords(), first, second, width,
                                                    [=](unsigned lane) { return SourceOf(lane, count); });
    copy_from(decoder, first, result.slot());
    copy_from(decoder, second, result.slot(first.doublewords()));
}

template <bool KeepsDestination>
void decode_look_up(ExtensionDecoder& decoder, const Fields& fields) {
    const RegisterRange list =
        decoder.reads(RegisterRange::doubles(double_number(fields, 'n'), fields['l'] + 1));
    const Slot destination = decoder.writes(operand(fields, 'd')).slot();
    decoder.instruction().work = Work::simd;
    decoder.block.emit<look_up>({.d = destination,
                                 .n = list.first_word,
                                 .m = decoder.reads(operand(fields, 'm')).slot(),
                                 .a = KeepsDestination ? decoder.reads(destination) : slot::zero,
                                 .imm = list.bytes()});
}

// clang-format off
constexpr auto table = std::to_array<ExtensionEncoding>({
    {"vext",    "1111 0010 1D11 nnnn dddd iiii NQM0 mmmm", decode_extract},
    {"vrev64",  "1111 0011 1D11 zz00 dddd 0000 0QM0 mmmm", decode_reverse<64>},
    {"vrev32",  "1111 0011 1D11 zz00 dddd 0000 1QM0 mmmm", decode_reverse<32>},
    {"vrev16",  "1111 0011 1D11 zz00 dddd 0001 0QM0 mmmm", decode_reverse<16>},
    {"vswp",    "1111 0011 1D11 0010 dddd 0000 0QM0 mmmm", decode_in_place<swapped>},
    {"vtrn",    "1111 0011 1D11 zz10 dddd 0000 1QM0 mmmm", decode_in_place<transposed>},
    {"vuzp",    "1111 0011 1D11 zz10 dddd 0001 0QM0 mmmm", decode_in_place<unzipped, 4>},
    {"vzip",    "1111 0011 1D11 zz10 dddd 0001 1QM0 mmmm", decode_in_place<zipped, 4>},
    {"vtbl",    "1111 0011 1D11 nnnn dddd 10ll N0M0 mmmm", decode_look_up<false>},
    {"vtbx",    "1111 0011 1D11 nnnn dddd 10ll N1M0 mmmm", decode_look_up<true>},
    {"vdup.8",  "1111 0011 1D11 xxx1 dddd 1100 0QM0 mmmm", decode_duplicate<8>},
    {"vdup.16", "1111 0011 1D11 xx10 dddd 1100 0QM0 mmmm", decode_duplicate<16>},
    {"vdup.32", "1111 0011 1D11 x100 dddd 1100 0QM0 mmmm", decode_duplicate<32>},
});
// clang-format on

}  // namespace

RegisterRange permute_to_scratch(ExtensionDecoder& decoder, unsigned doublewords, RegisterRange first,
                                 RegisterRange second, unsigned width, const Permutation& source_of) {
    constexpr unsigned start_of_second = 2 * sizeof(u64);
    const unsigned size = width / 8;
    const RegisterRange scratch = RegisterRange::of_slots(slot::first_scratch, doublewords);
    unsigned filled = 0;
    scratch.slots().for_each([&](Slot destination) {
        Bytes indices{};
        for (u8& index : indices) {
            const unsigned byte = source_of(filled / size) * size + filled % size;
            index = static_cast<u8>(byte < first.bytes() ? byte : byte - first.bytes() + start_of_second);
            ++filled;
        }
        decoder.block.emit<gather>(
            {.d = destination, .n = first.slot(), .m = second.slot(), .imm = std::bit_cast<u64>(indices)});
    });
    return scratch;
}

std::span<const ExtensionEncoding> simd_permute_encodings() {
    return table;
}

}  // namespace pmusim::arm32
