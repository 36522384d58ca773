// This file implements the DSP extension's instructions on general registers, most of which they divide into
// lanes.

#include <functional>

#include "cores/isa/mips/dsp.hpp"

namespace pmusim::mips {
namespace {

using namespace dsp;

template <typename Lane>
constexpr unsigned lane_count = sizeof(u32) / sizeof(Lane);

/// Builds a word from the lane that `make` gives for each index.
template <typename Lane, typename Make>
u32 from_lanes(Make make) {
    u32 word = 0;
    for (unsigned index = 0; index < lane_count<Lane>; ++index) {
        word |= (make(index) & low_mask(bits_in<Lane>)) << index * bits_in<Lane>;
    }
    return word;
}

/// A result that does not fit raises a flag, whether it wraps or saturates.
enum class Fit : u8 { wrap, saturate };

template <typename Lane, Fit How>
i64 fit(const Inputs& in, i64 value, Overflow flag) {
    const Lane saturated = in.saturate<Lane>(value, flag);
    return How == Fit::saturate ? saturated : value;
}

template <typename Lane, int Sign, Fit How>
u32 sum(Inputs in) {
    return from_lanes<Lane>([&](unsigned index) {
        return fit<Lane, How>(in, lane<Lane>(in.s, index) + Sign * lane<Lane>(in.t, index), Overflow::sum);
    });
}

template <typename Lane>
u32 absolute(Inputs in) {
    return from_lanes<Lane>(
        [&](unsigned index) { return in.saturate<Lane>(std::abs(lane<Lane>(in.t, index)), Overflow::sum); });
}

u32 add_setting_carry(Inputs in) {
    in.set(c, (u64{in.s} + in.t) >> 32);
    return in.s + in.t;
}

u32 add_with_carry(Inputs in) {
    const auto carry = static_cast<i64>(c.of(in.control));
    return fit<i32, Fit::wrap>(in, lane<i32>(in.s, 0) + lane<i32>(in.t, 0) + carry, Overflow::sum);
}

/// Models MODSUB, which steps through a circular buffer. The buffer's last index and the step are in t.
u32 step_index_down(Inputs in) {
    return in.s == 0 ? bits(in.t, 23, 8) : in.s - bits(in.t, 7, 0);
}

u32 sum_of_bytes(Inputs in) {
    return lane<u8>(in.s, 0) + lane<u8>(in.s, 1) + lane<u8>(in.s, 2) + lane<u8>(in.s, 3);
}

template <unsigned FirstByte>
u32 bytes_times_halves(Inputs in) {
    return from_lanes<u16>([&](unsigned index) {
        return in.saturate<u16>(lane<u8>(in.s, FirstByte + index) * lane<u16>(in.t, index),
                                Overflow::product);
    });
}

template <unsigned Half>
u32 widening_product(Inputs in) {
    return fractional_product(in, Half, Overflow::product);
}

u32 rounded_products(Inputs in) {
    return from_lanes<i16>([&](unsigned index) {
        return in.saturate<i16>(shift_right_rounding(lane<i16>(in.s, index) * lane<i16>(in.t, index), 15),
                                Overflow::product);
    });
}

/// Returns the outcomes of the comparison, with one bit for each lane.
template <typename Lane, auto Holds>
u32 compare(Inputs in) {
    u32 outcomes = 0;
    for (unsigned index = 0; index < lane_count<Lane>; ++index) {
        outcomes |= Holds(lane<Lane>(in.s, index), lane<Lane>(in.t, index)) ? bit(index) : 0;
    }
    return outcomes;
}

template <typename Lane, auto Holds>
u32 set_conditions(Inputs in) {
    in.set({ccond.low + lane_count<Lane> - 1, ccond.low}, compare<Lane, Holds>(in));
    return 0;
}

template <typename Lane>
u32 pick(Inputs in) {
    return from_lanes<Lane>([&](unsigned index) {
        return lane<Lane>(test_bit(ccond.of(in.control), index) ? in.s : in.t, index);
    });
}

/// Narrows the lanes of t into the lower half, and those of s into the upper.
template <typename Narrow, typename Wide, auto Reduce>
u32 pack(Inputs in) {
    return from_lanes<Narrow>([&](unsigned index) {
        return Reduce(in, lane<Wide>(index < lane_count<Wide> ? in.t : in.s, index % lane_count<Wide>));
    });
}

i64 top_byte(const Inputs& /*in*/, i64 half) {
    return half >> 8;
}

i64 unsigned_fraction(const Inputs& in, i64 half) {
    constexpr i64 largest = 0x7f80;
    if (half < 0 || half > largest) {
        in.raise(Overflow::shift);
    }
    return std::clamp<i64>(half, 0, largest) >> 7;
}

i64 top_half(const Inputs& /*in*/, i64 word) {
    return word >> 16;
}

i64 rounded_top_half(const Inputs& in, i64 word) {
    return in.saturate<i16>(shift_right_rounding(word, 16), Overflow::shift);
}

u32 middle_halves(Inputs in) {
    return in.s << 16 | in.t >> 16;
}

template <unsigned Upper, unsigned Lower, unsigned Shift>
u32 widen_bytes(Inputs in) {
    return (lane<u8>(in.t, Upper) << 16 | lane<u8>(in.t, Lower)) << Shift;
}

template <unsigned Half>
u32 widen_half(Inputs in) {
    return lane<u16>(in.t, Half) << 16;
}

template <typename Lane, unsigned Width>
u32 replicate(Inputs in) {
    return from_lanes<Lane>([&](unsigned /*index*/) { return sign_extend(in.s, Width); });
}

u32 reverse_half(Inputs in) {
    u32 reversed = 0;
    for_each_bit(lane<u16>(in.t, 0), [&](unsigned position) { reversed |= bit(15 - position); });
    return reversed;
}

template <typename Lane, Fit How>
u32 shift_left(Inputs in) {
    return from_lanes<Lane>([&](unsigned index) {
        return fit<Lane, How>(in, lane<Lane>(in.t, index) << in.s % bits_in<Lane>, Overflow::shift);
    });
}

template <typename Lane, bool Rounds>
u32 shift_right(Inputs in) {
    const unsigned amount = in.s % bits_in<Lane>;
    return from_lanes<Lane>([&](unsigned index) {
        const i64 value = lane<Lane>(in.t, index);
        return Rounds ? shift_right_rounding(value, amount) : value >> amount;
    });
}

/// Models INSV. The result is unpredictable if the field does not fit the word, and pmusim then changes
/// nothing.
u32 insert(Inputs in) {
    const unsigned position = pos.of(in.control) % 32;
    const unsigned size = scount.of(in.control);
    const u32 mask = position + size <= 32 ? low_mask(size) << position : 0;
    return (in.t & ~mask) | (in.s << position & mask);
}

/// Each bit of `choice` stands for a field.
u32 chosen_fields(u32 choice) {
    constexpr std::array fields = {pos, scount, c, ouflag, ccond, efi};
    u32 mask = 0;
    for_each_bit(choice, [&](unsigned index) { mask |= fields[index].mask(); });
    return mask;
}

u32 read_control(Inputs in) {
    return in.control & chosen_fields(in.s);
}

u32 write_control(Inputs in) {
    const u32 mask = chosen_fields(in.s);
    in.control = (in.control & ~mask) | (in.t & mask);
    return 0;
}

template <auto Function>
void run(Cpu& cpu, const Op& op) {
    cpu[op.d] = extend_word(Function(inputs_of(cpu, op)));
}

template <auto Function, Work Kind = Work::alu, bool ReadsControl = false, char Destination = 'd'>
void operation(Decoder& decoder, const Fields& fields) {
    decoder.instruction().work = Kind;
    Operands operands = declare_inputs(decoder, fields, ReadsControl);
    operands.d = decoder.destination(fields[Destination]);
    decoder.block.emit<run<Function>>(operands);
}

using enum Fit;
constexpr std::equal_to<i64> equal;
constexpr std::less<i64> less;
constexpr std::less_equal<i64> at_most;

using enum Cores;

// clang-format off
constexpr Row rows[] = {
    {"addu.qb",         "011111 sssss ttttt ddddd 00000 010000", operation<sum<u8, 1, wrap>>, with_dsp},
    {"subu.qb",         "011111 sssss ttttt ddddd 00001 010000", operation<sum<u8, -1, wrap>>, with_dsp},
    {"addu_s.qb",       "011111 sssss ttttt ddddd 00100 010000", operation<sum<u8, 1, saturate>>, with_dsp},
    {"subu_s.qb",       "011111 sssss ttttt ddddd 00101 010000", operation<sum<u8, -1, saturate>>, with_dsp},
    {"addq.ph",         "011111 sssss ttttt ddddd 01010 010000", operation<sum<i16, 1, wrap>>, with_dsp},
    {"subq.ph",         "011111 sssss ttttt ddddd 01011 010000", operation<sum<i16, -1, wrap>>, with_dsp},
    {"addq_s.ph",       "011111 sssss ttttt ddddd 01110 010000", operation<sum<i16, 1, saturate>>, with_dsp},
    {"subq_s.ph",       "011111 sssss ttttt ddddd 01111 010000", operation<sum<i16, -1, saturate>>, with_dsp},
    {"addq_s.w",        "011111 sssss ttttt ddddd 10110 010000", operation<sum<i32, 1, saturate>>, with_dsp},
    {"subq_s.w",        "011111 sssss ttttt ddddd 10111 010000", operation<sum<i32, -1, saturate>>, with_dsp},
    {"addsc",           "011111 sssss ttttt ddddd 10000 010000", operation<add_setting_carry>, with_dsp},
    {"addwc",           "011111 sssss ttttt ddddd 10001 010000", operation<add_with_carry, Work::alu, true>, with_dsp},
    {"modsub",          "011111 sssss ttttt ddddd 10010 010000", operation<step_index_down>, with_dsp},
    {"raddu.w.qb",      "011111 sssss 00000 ddddd 10100 010000", operation<sum_of_bytes>, with_dsp},
    {"absq_s.ph",       "011111 00000 ttttt ddddd 01001 010010", operation<absolute<i16>>, with_dsp},
    {"absq_s.w",        "011111 00000 ttttt ddddd 10001 010010", operation<absolute<i32>>, with_dsp},

    {"muleu_s.ph.qbl",  "011111 sssss ttttt ddddd 00110 010000", operation<bytes_times_halves<2>, Work::multiply>, with_dsp},
    {"muleu_s.ph.qbr",  "011111 sssss ttttt ddddd 00111 010000", operation<bytes_times_halves<0>, Work::multiply>, with_dsp},
    {"muleq_s.w.phl",   "011111 sssss ttttt ddddd 11100 010000", operation<widening_product<1>, Work::multiply>, with_dsp},
    {"muleq_s.w.phr",   "011111 sssss ttttt ddddd 11101 010000", operation<widening_product<0>, Work::multiply>, with_dsp},
    {"mulq_rs.ph",      "011111 sssss ttttt ddddd 11111 010000", operation<rounded_products, Work::multiply>, with_dsp},

    {"cmpu.eq.qb",      "011111 sssss ttttt 00000 00000 010001", operation<set_conditions<u8, equal>>, with_dsp},
    {"cmpgu.eq.qb",     "011111 sssss ttttt ddddd 00100 010001", operation<compare<u8, equal>>, with_dsp},
    {"cmp.eq.ph",       "011111 sssss ttttt 00000 01000 010001", operation<set_conditions<i16, equal>>, with_dsp},
    {"cmpu.lt.qb",      "011111 sssss ttttt 00000 00001 010001", operation<set_conditions<u8, less>>, with_dsp},
    {"cmpgu.lt.qb",     "011111 sssss ttttt ddddd 00101 010001", operation<compare<u8, less>>, with_dsp},
    {"cmp.lt.ph",       "011111 sssss ttttt 00000 01001 010001", operation<set_conditions<i16, less>>, with_dsp},
    {"cmpu.le.qb",      "011111 sssss ttttt 00000 00010 010001", operation<set_conditions<u8, at_most>>, with_dsp},
    {"cmpgu.le.qb",     "011111 sssss ttttt ddddd 00110 010001", operation<compare<u8, at_most>>, with_dsp},
    {"cmp.le.ph",       "011111 sssss ttttt 00000 01010 010001", operation<set_conditions<i16, at_most>>, with_dsp},
    {"pick.qb",         "011111 sssss ttttt ddddd 00011 010001", operation<pick<u8>, Work::alu, true>, with_dsp},
    {"pick.ph",         "011111 sssss ttttt ddddd 01011 010001", operation<pick<u16>, Work::alu, true>, with_dsp},

    {"precrq.qb.ph",    "011111 sssss ttttt ddddd 01100 010001", operation<pack<u8, i16, top_byte>>, with_dsp},
    {"precrqu_s.qb.ph", "011111 sssss ttttt ddddd 01111 010001", operation<pack<u8, i16, unsigned_fraction>>, with_dsp},
    {"precrq.ph.w",     "011111 sssss ttttt ddddd 10100 010001", operation<pack<u16, i32, top_half>>, with_dsp},
    {"precrq_rs.ph.w",  "011111 sssss ttttt ddddd 10101 010001", operation<pack<u16, i32, rounded_top_half>>, with_dsp},
    {"packrl.ph",       "011111 sssss ttttt ddddd 01110 010001", operation<middle_halves>, with_dsp},
    {"precequ.ph.qbl",  "011111 00000 ttttt ddddd 00100 010010", operation<widen_bytes<3, 2, 7>>, with_dsp},
    {"preceu.ph.qbl",   "011111 00000 ttttt ddddd 11100 010010", operation<widen_bytes<3, 2, 0>>, with_dsp},
    {"precequ.ph.qbr",  "011111 00000 ttttt ddddd 00101 010010", operation<widen_bytes<1, 0, 7>>, with_dsp},
    {"preceu.ph.qbr",   "011111 00000 ttttt ddddd 11101 010010", operation<widen_bytes<1, 0, 0>>, with_dsp},
    {"precequ.ph.qbla", "011111 00000 ttttt ddddd 00110 010010", operation<widen_bytes<3, 1, 7>>, with_dsp},
    {"preceu.ph.qbla",  "011111 00000 ttttt ddddd 11110 010010", operation<widen_bytes<3, 1, 0>>, with_dsp},
    {"precequ.ph.qbra", "011111 00000 ttttt ddddd 00111 010010", operation<widen_bytes<2, 0, 7>>, with_dsp},
    {"preceu.ph.qbra",  "011111 00000 ttttt ddddd 11111 010010", operation<widen_bytes<2, 0, 0>>, with_dsp},
    {"preceq.w.phl",    "011111 00000 ttttt ddddd 01100 010010", operation<widen_half<1>>, with_dsp},
    {"preceq.w.phr",    "011111 00000 ttttt ddddd 01101 010010", operation<widen_half<0>>, with_dsp},
    {"repl.qb",         "011111 00iii iiiii ddddd 00010 010010", operation<replicate<u8, 8>>, with_dsp},
    {"replv.qb",        "011111 00000 sssss ddddd 00011 010010", operation<replicate<u8, 8>>, with_dsp},
    {"repl.ph",         "011111 iiiii iiiii ddddd 01010 010010", operation<replicate<u16, 10>>, with_dsp},
    {"replv.ph",        "011111 00000 sssss ddddd 01011 010010", operation<replicate<u16, 16>>, with_dsp},
    {"bitrev",          "011111 00000 ttttt ddddd 11011 010010", operation<reverse_half>, with_dsp},

    {"shll.qb",         "011111 00iii ttttt ddddd 00000 010011", operation<shift_left<u8, wrap>>, with_dsp},
    {"shllv.qb",        "011111 sssss ttttt ddddd 00010 010011", operation<shift_left<u8, wrap>>, with_dsp},
    {"shrl.qb",         "011111 00iii ttttt ddddd 00001 010011", operation<shift_right<u8, false>>, with_dsp},
    {"shrlv.qb",        "011111 sssss ttttt ddddd 00011 010011", operation<shift_right<u8, false>>, with_dsp},
    {"shll.ph",         "011111 0iiii ttttt ddddd 01000 010011", operation<shift_left<i16, wrap>>, with_dsp},
    {"shllv.ph",        "011111 sssss ttttt ddddd 01010 010011", operation<shift_left<i16, wrap>>, with_dsp},
    {"shra.ph",         "011111 0iiii ttttt ddddd 01001 010011", operation<shift_right<i16, false>>, with_dsp},
    {"shrav.ph",        "011111 sssss ttttt ddddd 01011 010011", operation<shift_right<i16, false>>, with_dsp},
    {"shll_s.ph",       "011111 0iiii ttttt ddddd 01100 010011", operation<shift_left<i16, saturate>>, with_dsp},
    {"shllv_s.ph",      "011111 sssss ttttt ddddd 01110 010011", operation<shift_left<i16, saturate>>, with_dsp},
    {"shra_r.ph",       "011111 0iiii ttttt ddddd 01101 010011", operation<shift_right<i16, true>>, with_dsp},
    {"shrav_r.ph",      "011111 sssss ttttt ddddd 01111 010011", operation<shift_right<i16, true>>, with_dsp},
    {"shll_s.w",        "011111 iiiii ttttt ddddd 10100 010011", operation<shift_left<i32, saturate>>, with_dsp},
    {"shllv_s.w",       "011111 sssss ttttt ddddd 10110 010011", operation<shift_left<i32, saturate>>, with_dsp},
    {"shra_r.w",        "011111 iiiii ttttt ddddd 10101 010011", operation<shift_right<i32, true>>, with_dsp},
    {"shrav_r.w",       "011111 sssss ttttt ddddd 10111 010011", operation<shift_right<i32, true>>, with_dsp},

    {"insv",            "011111 sssss ttttt 00000 00000 001100", operation<insert, Work::alu, true, 't'>, with_dsp},
    {"rddsp",           "011111 ----i iiiii ddddd 10010 111000", operation<read_control, Work::alu, true>, with_dsp},
    {"wrdsp",           "011111 ttttt ----i iiiii 10011 111000", operation<write_control>, with_dsp},
};
// clang-format on

}  // namespace

Rows dsp_lane_rows() {
    return rows;
}

}  // namespace pmusim::mips
