#include "cores/isa/arm64/simd_forms.hpp"

namespace pmusim::arm64 {
namespace {

using simd::Shape;

/// A placement is the op's `option`, and says how the results get into the destination. The op's `imm` is its
/// Shape.
enum class Placement : u8 { whole, high_half, reduced };

simd::Vector read_vector(const Cpu& cpu, Slot vector, unsigned bits) {
    return {cpu[vector], bits > 64 ? cpu[vector + 1] : 0};
}

/// Combines neighbouring elements, and then neighbouring results. The order matters in floating point.
simd::Vector reduce(const Cpu& cpu, Slot vector, simd::LaneFunction function, Shape shape,
                    simd::Status& status) {
    constexpr unsigned most_elements = 16;
    std::array<i128, most_elements> values{};
    for (unsigned index = 0; index < shape.count; ++index) {
        values[index] =
            simd::extend(read_element(cpu, vector, index, shape.n_bits), shape.n_bits, shape.is_signed);
    }
    for (unsigned count = shape.count / 2; count != 0; count /= 2) {
        for (unsigned index = 0; index < count; ++index) {
            values[index] = function({values[2 * index], values[2 * index + 1], 0, shape.n_bits,
                                      shape.is_signed, status.environment});
        }
    }
    return {static_cast<u64>(values[0]) & low_mask(shape.d_bits), 0};
}

bool reduces(Form form) {
    return form == Form::across || form == Form::across_lengthening;
}

bool changes_width(Form form) {
    return form == Form::lengthening || form == Form::widening || form == Form::narrowing;
}

unsigned size_of(const Fields& fields, const LaneRule& rule) {
    if (fields.has('l') || fields.has('r')) {
        const u32 size_code = (fields['l'] | fields['r']) >> 3;
        refuse_if(size_code == 0);
        return std::bit_width(size_code) - 1;
    }
    if (fields.has('f')) {
        return std::countr_zero(fields.flag('f') ? sizes::d : sizes::s);
    }
    return fields.has('z') ? fields['z'] : std::countr_zero(rule.vector_sizes);
}

/// Returns how many narrow elements each operand has.
unsigned count_of(const Fields& fields, Form form, unsigned bits) {
    if (fields.flag('S')) {
        refuse_if(!fields.flag('Q'));
        return reduces(form) ? 2 : 1;
    }
    const unsigned count = (changes_width(form) ? 64 : vector_bits(fields)) / bits;
    refuse_if(count < (reduces(form) ? 4 : 2));
    return count;
}

Shape shape_of(const Fields& fields, const LaneRule& rule) {
    const unsigned size = size_of(fields, rule);
    refuse_if(!test_bit(fields.flag('S') ? rule.scalar_sizes : rule.vector_sizes, size));
    const u8 narrow = 8 << size;
    const u8 wide = 2 * narrow;
    Shape shape{static_cast<u8>(count_of(fields, rule.form, narrow)),
                narrow,
                narrow,
                narrow,
                !fields.flag('U'),
                rule.finish};
    switch (rule.form) {
    case Form::lengthening:
    case Form::across_lengthening:
        shape.d_bits = wide;
        break;
    case Form::joined_pairs:
        shape.count /= 2;
        [[fallthrough]];
    case Form::widening:
        shape.d_bits = shape.n_bits = wide;
        break;
    case Form::narrowing:
        shape.n_bits = shape.m_bits = wide;
        break;
    default:
        break;
    }
    if (!fields.has('m')) {
        shape.m_bits = 0;
    }
    if (fields.has('l')) {
        shape.immediate = static_cast<i16>(fields['l'] - narrow);
    } else if (fields.has('r')) {
        shape.immediate = static_cast<i16>(fields['r'] - wide);
    }
    return shape;
}

/// Spreads one element of a register over a scratch vector. For halfwords, M belongs to the index.
Slot emit_indexed_operand(Decoder& decoder, const Fields& fields, Shape shape) {
    refuse_if(shape.m_bits == 64 && fields.flag('L'));
    const unsigned halfword_index = fields['H'] << 2 | fields['L'] << 1 | fields['M'];
    const unsigned number = shape.m_bits == 16 ? fields['m'] : fields['M'] << 4 | fields['m'];
    const ElementPlace place = place_of(number, halfword_index * 16 / shape.m_bits, shape.m_bits);
    decoder.reads(place.slot);
    emit_duplicate(decoder, scratch::right_vector, place, shape.m_bits, shape.count);
    return scratch::right_vector;
}

Work work_of(Traits traits, Shape shape) {
    if (traits.divides) {
        return shape.n_bits == 64 ? Work::double_divide : Work::single_divide;
    }
    return traits.floating || traits.multiplies ? Work::simd_multiply : Work::simd;
}

void describe(Decoder& decoder, const Fields& fields, const LaneRule& rule, Shape shape) {
    decoder.instruction().work = work_of(rule.traits, shape);
    if (rule.traits.floating) {
        decoder.uses_float_environment();
    } else if (saturates(rule.finish)) {
        decoder.merges(fpsr::slot);
    }
    if (rule.traits.reads_destination || accumulates(rule.finish)) {
        decoder.vector_source(fields['d'], shape.count * shape.d_bits);
    }
}

}  // namespace

void apply_lanes(Cpu& cpu, const Op& op, simd::LaneFunction function) {
    const auto shape = std::bit_cast<Shape>(op.imm);
    const auto placement = static_cast<Placement>(op.option);
    simd::Status status{environment_of(cpu)};
    const simd::Vector result =
        placement == Placement::reduced
            ? reduce(cpu, op.n, function, shape, status)
            : simd::apply(function, shape, read_vector(cpu, op.d, shape.count * shape.d_bits),
                          read_vector(cpu, op.n, shape.count * shape.n_bits),
                          read_vector(cpu, op.m, shape.count * shape.m_bits), status);
    if (placement == Placement::high_half) {
        cpu[op.d] = result[0];
    } else {
        write_vector(cpu, op.d, result);
    }
    record_exceptions(cpu, status.environment);
    cpu[fpsr::slot] |= fpsr::qc.with(status.saturated ? 1 : 0);
}

void decode_lanes(Decoder& decoder, const Fields& fields, OpHandler run, const LaneRule& rule) {
    const Shape shape = shape_of(fields, rule);
    describe(decoder, fields, rule, shape);
    const bool uses_high_half = changes_width(rule.form) && fields.flag('Q') && !fields.flag('S');
    const auto source = [&](char letter, unsigned element_bits) {
        const unsigned bits = shape.count * element_bits;
        return uses_high_half && bits == 64 ? decoder.reads(vector_slot(fields[letter]) + 1)
                                            : decoder.vector_source(fields[letter], bits);
    };

    Operands operands{.n = source('n', shape.n_bits), .m = slot::zero, .imm = std::bit_cast<u64>(shape)};
    if (fields.has('m')) {
        operands.m =
            fields.has('H') ? emit_indexed_operand(decoder, fields, shape) : source('m', shape.m_bits);
    }
    if (rule.form == Form::pairwise) {
        emit_unzip(decoder, {scratch::left_vector, operands.n, operands.m}, shape.n_bits, shape.count, false);
        emit_unzip(decoder, {scratch::right_vector, operands.n, operands.m}, shape.n_bits, shape.count, true);
        operands.n = scratch::left_vector;
        operands.m = scratch::right_vector;
    }
    if (uses_high_half && rule.form == Form::narrowing) {
        operands.d = decoder.writes(vector_slot(fields['d']) + 1);
        operands.option = static_cast<u8>(Placement::high_half);
    } else {
        operands.d = decoder.vector_destination(fields['d']);
        operands.option = static_cast<u8>(reduces(rule.form) ? Placement::reduced : Placement::whole);
    }
    decoder.block.append(run, operands);
}

}  // namespace pmusim::arm64
