#pragma once

#include "cores/isa/cpu.hpp"

namespace pmusim::arm {

/// The conditions are in the order of their encodings, so each odd one is the opposite of the one before it.
enum class Condition : u8 { eq, ne, cs, cc, mi, pl, vs, vc, hi, ls, ge, lt, gt, le, always };

constexpr Condition positive_form(Condition condition) {
    return static_cast<Condition>(static_cast<u8>(condition) & ~1U);
}

template <Condition Tested>
inline bool condition_holds(const Cpu& cpu, const Op& op) {
    using enum Condition;
    if constexpr (Tested != positive_form(Tested)) {
        return !condition_holds<positive_form(Tested)>(cpu, op);
    }
    switch (Tested) {
    case eq:
        return cpu[slot::z] != 0;
    case cs:
        return cpu[slot::c] != 0;
    case mi:
        return cpu[slot::n] != 0;
    case vs:
        return cpu[slot::v] != 0;
    case hi:
        return cpu[slot::c] > cpu[slot::z];
    case ge:
        return cpu[slot::n] == cpu[slot::v];
    case gt:
        return ((cpu[slot::n] ^ cpu[slot::v]) | cpu[slot::z]) == 0;
    default:
        return true;
    }
}

/// Branches to `imm` if the condition holds.
template <Condition Tested>
inline void run_branch(Cpu& cpu, const Op& op) {
    if (condition_holds<Tested>(cpu, op)) {
        cpu.branch_to(op.imm);
    }
}

constexpr SlotSet flags_tested_by(Condition condition) {
    using enum Condition;
    switch (positive_form(condition)) {
    case eq:
        return {slot::z};
    case cs:
        return {slot::c};
    case mi:
        return {slot::n};
    case vs:
        return {slot::v};
    case hi:
        return {slot::c, slot::z};
    case ge:
        return {slot::n, slot::v};
    case gt:
        return {slot::n, slot::v, slot::z};
    default:
        return {};
    }
}

}  // namespace pmusim::arm
