#include "cores/isa/arm32/integer/media.hpp"

#include <algorithm>
#include <cstdlib>

#include "cores/isa/arm32/integer/shifter.hpp"

namespace pmusim::arm32::integer {
namespace {

/// The values are Thumb's encodings. ARM's are greater by 1.
enum class Overflow : u8 { wraps, saturates, halves };

i64 lane_of(u64 word, unsigned lane, unsigned width, bool is_unsigned) {
    const u64 value = word >> (lane * width) & low_mask(width);
    return is_unsigned ? static_cast<i64>(value) : sign_extend(value, width);
}

i64 clamp_to(i64 value, unsigned width, bool is_unsigned) {
    const auto highest = static_cast<i64>(low_mask(is_unsigned ? width : width - 1));
    return std::clamp(value, is_unsigned ? 0 : -highest - 1, highest);
}

i64 clamp_setting_q(Cpu& cpu, i64 value, unsigned width, bool is_unsigned) {
    const i64 clamped = clamp_to(value, width, is_unsigned);
    if (clamped != value) {
        cpu[q_flag] = 1;
    }
    return clamped;
}

constexpr bool subtracts_in(Lanes lanes, unsigned lane) {
    return lanes == Lanes::sub16 || lanes == Lanes::sub8 || (lanes == Lanes::asx && lane == 0) ||
           (lanes == Lanes::sax && lane == 1);
}

// In the functions that follow, `option` is 1 for unsigned.

template <Lanes Kind, Overflow Handling>
void run_parallel(Cpu& cpu, const Op& op) {
    constexpr unsigned width = Kind == Lanes::add8 || Kind == Lanes::sub8 ? 8 : 16;
    constexpr unsigned lane_bytes = width / 8;
    constexpr bool exchanges = Kind == Lanes::asx || Kind == Lanes::sax;
    const bool is_unsigned = op.option != 0;
    const u32 second = std::rotr(word_in(cpu, op.m), exchanges ? 16 : 0);
    u64 result = 0;
    u64 ge = 0;
    for (unsigned lane = 0; lane < 32 / width; ++lane) {
        const i64 left = lane_of(cpu[op.n], lane, width, is_unsigned);
        const i64 right = lane_of(second, lane, width, is_unsigned);
        const bool subtracts = subtracts_in(Kind, lane);
        i64 value = subtracts ? left - right : left + right;
        const i64 ge_threshold = is_unsigned && !subtracts ? i64{1} << width : 0;
        ge |= (value >= ge_threshold ? low_mask(lane_bytes) : 0) << (lane * lane_bytes);
        if constexpr (Handling == Overflow::saturates) {
            value = clamp_to(value, width, is_unsigned);
        } else if constexpr (Handling == Overflow::halves) {
            value >>= 1;
        }
        result |= (value & low_mask(width)) << (lane * width);
    }
    cpu[op.d] = result;
    if constexpr (Handling == Overflow::wraps) {
        cpu[ge_flags] = ge;
    }
}

/// `shift` is the width to saturate to.
template <unsigned LaneWidth>
void run_saturate(Cpu& cpu, const Op& op) {
    u64 result = 0;
    for (unsigned lane = 0; lane < 32 / LaneWidth; ++lane) {
        const i64 value = lane_of(cpu[op.n], lane, LaneWidth, false);
        result |= (clamp_setting_q(cpu, value, op.shift, op.option != 0) & low_mask(LaneWidth))
                  << (lane * LaneWidth);
    }
    cpu[op.d] = result;
}

void run_select(Cpu& cpu, const Op& op) {
    u64 from_n = 0;
    for (unsigned lane = 0; lane < 4; ++lane) {
        from_n |= (test_bit(cpu[ge_flags], lane) ? low_mask(8) : 0) << (8 * lane);
    }
    cpu[op.d] = (cpu[op.n] & from_n) | (cpu[op.m] & ~from_n);
}

void run_sum_absolute_differences(Cpu& cpu, const Op& op) {
    u32 sum = word_in(cpu, op.a);
    for (unsigned lane = 0; lane < 4; ++lane) {
        sum += std::abs(lane_of(cpu[op.n], lane, 8, true) - lane_of(cpu[op.m], lane, 8, true));
    }
    cpu[op.d] = sum;
}

/// n is first shifted left by `shift`.
template <int Sign>
void run_saturating_add(Cpu& cpu, const Op& op) {
    const i64 addend = clamp_setting_q(cpu, signed_word_in(cpu, op.n) << op.shift, 32, false);
    cpu[op.d] = static_cast<u32>(clamp_setting_q(cpu, signed_word_in(cpu, op.m) + Sign * addend, 32, false));
}

Operands three_registers(Decoder& decoder, const Fields& fields) {
    return {.d = decoder.destination(fields['d']),
            .n = decoder.source(fields['n']),
            .m = decoder.source(fields['m']),
            .option = static_cast<u8>(fields['U'])};
}

Operands saturation_operands(Decoder& decoder, const Fields& fields) {
    decoder.may_saturate();
    decoder.instruction().work = Work::shifted_alu;
    return {.d = decoder.destination(fields['d']),
            .n = decoder.source(fields['n']),
            .shift = static_cast<u8>(fields['w'] + (fields.flag('U') ? 0 : 1)),
            .option = static_cast<u8>(fields['U'])};
}

template <Lanes Kind>
void emit_parallel(BlockBuilder& block, Overflow handling, const Operands& operands) {
    specialise<Overflow::halves>(handling,
                                 [&](auto fixed) { block.emit<run_parallel<Kind, fixed()>>(operands); });
}

}  // namespace

void decode_parallel(Decoder& decoder, const Fields& fields, Lanes lanes) {
    const u32 choice = fields['p'] - (decoder.is_thumb() ? 0 : 1);
    refuse_if(choice > static_cast<u32>(Overflow::halves));
    const auto handling = static_cast<Overflow>(choice);
    const Operands operands = three_registers(decoder, fields);
    if (handling == Overflow::wraps) {
        decoder.destination(ge_flags);
    }
    specialise<Lanes::sub8>(lanes,
                            [&](auto kind) { emit_parallel<kind()>(decoder.block, handling, operands); });
}

void select_bytes(Decoder& decoder, const Fields& fields) {
    decoder.source(ge_flags);
    decoder.block.emit<run_select>(three_registers(decoder, fields));
}

void sum_absolute_differences(Decoder& decoder, const Fields& fields) {
    Operands operands = three_registers(decoder, fields);
    operands.a = decoder.optional_source(fields, 'a');
    decoder.instruction().work = Work::multiply;
    decoder.block.emit<run_sum_absolute_differences>(operands);
}

void saturating_add(Decoder& decoder, const Fields& fields) {
    Operands operands = three_registers(decoder, fields);
    operands.shift = fields['D'];
    decoder.may_saturate();
    decoder.instruction().work = Work::shifted_alu;
    if (fields.flag('N')) {
        decoder.block.emit<run_saturating_add<-1>>(operands);
    } else {
        decoder.block.emit<run_saturating_add<1>>(operands);
    }
}

void saturate(Decoder& decoder, const Fields& fields) {
    Operands operands = saturation_operands(decoder, fields);
    const Shift by = immediate_shift(fields.flag('R') ? ShiftType::asr : ShiftType::lsl, fields['k']);
    if (!by.is_none()) {
        emit_shift(decoder, scratch::operand, operands.n, by);
        operands.n = scratch::operand;
    }
    decoder.block.emit<run_saturate<32>>(operands);
}

void saturate_halfwords(Decoder& decoder, const Fields& fields) {
    decoder.block.emit<run_saturate<16>>(saturation_operands(decoder, fields));
}

}  // namespace pmusim::arm32::integer
