#include "cores/isa/arm32/extension/simd_forms.hpp"

#include "cores/isa/arm32/extension/simd_permute.hpp"

namespace pmusim::arm32 {
namespace {

/// Advanced SIMD ignores FPSCR's modes, and uses the manual's "standard FPSCR value".
constexpr ieee::Environment standard_environment{
    .flush_operands = true, .flush_results = true, .default_nan = true};

struct Operand {
    RegisterRange range;
    /// This is the width of an element, or 0 for an immediate.
    unsigned width = 0;
};

unsigned checked_width(unsigned width, const LaneOperation& operation) {
    refuse_unless((operation.family.widths & width) != 0);
    return width;
}

unsigned element_width(const Fields& fields, const LaneOperation& operation) {
    return fields.has('z') ? checked_width(8U << fields['z'], operation) : operation.family.widths;
}

Operand source(ExtensionDecoder& decoder, const Fields& fields, char letter, bool is_quad, unsigned width) {
    return {decoder.reads(vector_register(fields, letter, is_quad)), width};
}

Operand second_source(ExtensionDecoder& decoder, const Fields& fields, bool is_quad, unsigned width) {
    if (!fields.has('s')) {
        return source(decoder, fields, 'm', is_quad, width);
    }
    // The five bits of S:s hold the register's number, with the lane's index above it.
    const unsigned registers = width == 16 ? 8 : 16;
    const unsigned lane = double_number(fields, 's') / registers;
    const RegisterRange holder =
        decoder.reads(RegisterRange::doubles(double_number(fields, 's') % registers));
    return {permute_to_scratch(decoder, is_quad ? 2 : 1, holder, holder, width,
                               [=](unsigned /*lane*/) { return lane; }),
            width};
}

void describe(ExtensionDecoder& decoder, const LaneOperation& operation, RegisterRange destination) {
    decoder.instruction().work = operation.family.work;
    decoder.writes(destination);
    if (operation.family.reads_destination || simd::accumulates(operation.finish)) {
        decoder.reads(destination);
    }
    if (operation.family.raises_exceptions || simd::saturates(operation.finish)) {
        decoder.merges(fpscr::cumulative_slot);
    }
    if (operation.family.reads_fpscr_control) {
        decoder.reads(fpscr::control_slot);
    }
}

/// The result has as many elements as `n`, each of `width` bits.
void emit(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation, unsigned width,
          Operand n, Operand m, int immediate = 0) {
    const unsigned count = n.range.bits() / n.width;
    const RegisterRange destination = vector_register(fields, 'd', count * width > 64);
    describe(decoder, operation, destination);
    const simd::Shape shape{.count = static_cast<u8>(count),
                            .d_bits = static_cast<u8>(width),
                            .n_bits = static_cast<u8>(n.width),
                            .m_bits = static_cast<u8>(m.width),
                            .is_signed = !fields.flag('U'),
                            .finish = operation.finish,
                            .immediate = static_cast<i16>(immediate)};
    decoder.block.append(operation.handler, {.d = destination.slot(),
                                             .n = n.range.slot(),
                                             .m = m.range.slot(),
                                             .imm = std::bit_cast<u64>(shape)});
}

/// The highest set bit of a shift's immediate is the width, and the rest gives the amount.
struct Shift {
    unsigned width;
    int leftwards;
    int rightwards;
};

Shift shift_in(const Fields& fields, const LaneOperation& operation) {
    const unsigned immediate = fields['L'] << 6 | fields['i'];
    const unsigned width = checked_width(std::bit_floor(immediate), operation);
    return {width, static_cast<int>(immediate - width), static_cast<int>(2 * width - immediate)};
}

}  // namespace

void run_lanes(Cpu& cpu, const Op& op, simd::LaneFunction function) {
    const auto shape = std::bit_cast<simd::Shape>(op.imm);
    const auto vector = [&](Slot first) { return simd::Vector{cpu[first], cpu[first + 1]}; };
    simd::Status status{standard_environment};
    const simd::Vector result =
        simd::apply(function, shape, vector(op.d), vector(op.n), vector(op.m), status);
    cpu[op.d] = result[0];
    if (shape.count * shape.d_bits > 64) {
        cpu[op.d + 1] = result[1];
    }
    cpu[fpscr::cumulative_slot] |= status.environment.raised | fpscr::qc.with(status.saturated ? 1 : 0);
}

namespace form {

void same(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    const bool is_quad = fields.flag('Q');
    emit(decoder, fields, operation, width, source(decoder, fields, 'n', is_quad, width),
         second_source(decoder, fields, is_quad, width));
}

void reversed(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    const bool is_quad = fields.flag('Q');
    emit(decoder, fields, operation, width, source(decoder, fields, 'm', is_quad, width),
         source(decoder, fields, 'n', is_quad, width));
}

void pairwise(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    const unsigned count = 64 / width;
    const RegisterRange first = decoder.reads(vector_register(fields, 'n', false));
    const RegisterRange second = decoder.reads(vector_register(fields, 'm', false));
    const RegisterRange evens_then_odds = permute_to_scratch(
        decoder, 2, first, second, width, [=](unsigned lane) { return unzipped(lane, count); });
    emit(decoder, fields, operation, width, {RegisterRange::of_slots(evens_then_odds.slot(0), 1), width},
         {RegisterRange::of_slots(evens_then_odds.slot(1), 1), width});
}

void lengthen(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    emit(decoder, fields, operation, 2 * width, source(decoder, fields, 'n', false, width),
         second_source(decoder, fields, false, width));
}

void wide(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    emit(decoder, fields, operation, 2 * width, source(decoder, fields, 'n', true, 2 * width),
         source(decoder, fields, 'm', false, width));
}

void narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    emit(decoder, fields, operation, width, source(decoder, fields, 'n', true, 2 * width),
         source(decoder, fields, 'm', true, 2 * width));
}

void unary(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    emit(decoder, fields, operation, width, source(decoder, fields, 'm', fields.flag('Q'), width), {});
}

void unary_pairs(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = 2 * element_width(fields, operation);
    emit(decoder, fields, operation, width, source(decoder, fields, 'm', fields.flag('Q'), width), {});
}

void unary_narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    emit(decoder, fields, operation, width, source(decoder, fields, 'm', true, 2 * width), {});
}

void unary_long(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const unsigned width = element_width(fields, operation);
    emit(decoder, fields, operation, 2 * width, source(decoder, fields, 'm', false, width), {},
         static_cast<int>(width));
}

void left(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const Shift shift = shift_in(fields, operation);
    emit(decoder, fields, operation, shift.width, source(decoder, fields, 'm', fields.flag('Q'), shift.width),
         {}, shift.leftwards);
}

void left_long(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const Shift shift = shift_in(fields, operation);
    emit(decoder, fields, operation, 2 * shift.width, source(decoder, fields, 'm', false, shift.width), {},
         shift.leftwards);
}

void right(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const Shift shift = shift_in(fields, operation);
    emit(decoder, fields, operation, shift.width, source(decoder, fields, 'm', fields.flag('Q'), shift.width),
         {}, -shift.rightwards);
}

void right_narrow(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    const Shift shift = shift_in(fields, operation);
    emit(decoder, fields, operation, shift.width, source(decoder, fields, 'm', true, 2 * shift.width), {},
         -shift.rightwards);
}

void by_doublewords(ExtensionDecoder& decoder, const Fields& fields, const LaneOperation& operation) {
    checked_width(element_width(fields, operation), operation);
    const RegisterRange d = vector_register(fields, 'd', fields.flag('Q'));
    const RegisterRange n = decoder.reads(vector_register(fields, 'n', fields.flag('Q')));
    const RegisterRange m = decoder.reads(vector_register(fields, 'm', fields.flag('Q')));
    describe(decoder, operation, d);
    for (unsigned half = 0; half < d.doublewords(); ++half) {
        decoder.block.append(operation.handler, {.d = d.slot(half), .n = n.slot(half), .m = m.slot(half)});
    }
}

}  // namespace form
}  // namespace pmusim::arm32
