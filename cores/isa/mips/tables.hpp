#pragma once

#include <array>

#include "cores/isa/encoding.hpp"
#include "cores/isa/mips/mips.hpp"

namespace pmusim::mips {

class Decoder;

/// This says which cores have an instruction.
enum class Cores : u8 { all, mips32, mips64, cavium, cavium64, with_dsp };

/// In the patterns, s, t and d are the general registers rs, rt and rd, and S, T, D and R are the
/// floating-point registers fs, ft, fd and fr. The letter i is an immediate or an offset, a is a shift, and A
/// is an accumulator. The letter f is set for double precision.
struct Row {
    std::string_view name;
    Pattern pattern;
    void (*decode)(Decoder&, const Fields&);
    Cores cores = Cores::all;

    constexpr bool is_in(const MipsVariant& variant) const {
        switch (cores) {
        case Cores::mips32:
            return !variant.is_64_bit;
        case Cores::mips64:
            return variant.is_64_bit;
        case Cores::cavium:
            return variant.cavium;
        case Cores::cavium64:
            return variant.cavium && variant.is_64_bit;
        case Cores::with_dsp:
            return variant.has_dsp && !variant.is_64_bit;
        default:
            return true;
        }
    }
};

using Rows = std::span<const Row>;

// No word matches rows of two tables.
Rows arithmetic_rows();
Rows bit_field_rows();
Rows multiply_rows();
Rows branch_rows();
Rows load_store_rows();
Rows system_rows();
Rows float_move_rows();
Rows float_arithmetic_rows();
Rows dsp_lane_rows();
Rows dsp_accumulator_rows();

inline std::array<Rows, 10> all_tables() {
    return {arithmetic_rows(), load_store_rows(),     branch_rows(),     bit_field_rows(),
            multiply_rows(),   system_rows(),         float_move_rows(), float_arithmetic_rows(),
            dsp_lane_rows(),   dsp_accumulator_rows()};
}

}  // namespace pmusim::mips
