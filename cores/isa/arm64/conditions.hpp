#pragma once

#include <algorithm>

#include "cores/isa/arm/conditions.hpp"
#include "cores/isa/arm64/decoder.hpp"

namespace pmusim::arm64 {

using arm::Condition;
using arm::condition_holds;

/// Notes the flags that the c field tests, and calls `choose` with its condition as a constant.
template <typename Choose>
OpHandler handler_by_condition(Decoder& decoder, const Fields& fields, Choose choose) {
    constexpr auto always = static_cast<u32>(Condition::always);
    const u32 number = std::min(fields['c'], always);
    decoder.instruction().sources |= flags_tested_by(static_cast<Condition>(number));
    return handler_by_index<always + 1>(number, [&](auto index) {
        return choose(std::integral_constant<Condition, static_cast<Condition>(index())>{});
    });
}

template <Condition Tested>
void run_test_condition(Cpu& cpu, const Op& op) {
    cpu[op.d] = condition_holds<Tested>(cpu, op) ? 1 : 0;
}

/// Gives a scratch slot that says whether the c field's condition holds.
inline Slot emit_condition(Decoder& decoder, const Fields& fields) {
    const OpHandler test = handler_by_condition(
        decoder, fields, [](auto tested) { return handler<run_test_condition<tested()>>; });
    decoder.block.append(test, {.d = scratch::operand});
    return scratch::operand;
}

/// A conditional compare: slot a holds the condition's outcome, and `option` the flags for when it fails.
template <auto Compare>
void run_if_condition(Cpu& cpu, const Op& op) {
    if (cpu[op.a] != 0) {
        Compare(cpu, op);
    } else {
        write_nzcv(cpu, nzcv::all.with(op.option));
    }
}

}  // namespace pmusim::arm64
