#include <fmt/format.h>

#include "cores/isa/mips/state.hpp"
#include "sim/debug/register_set.hpp"

namespace pmusim::debug {
namespace {

constexpr unsigned word = 32;
/// Status.FR says that each floating-point register holds a whole double.
constexpr u64 status_fr = bit(26);

DebugRegister constant(std::string name, unsigned bits, u64 value) {
    return {.name = std::move(name), .bits = bits, .read = [value](const Registers&) { return value; }};
}

DebugRegister integer_register(std::string name, unsigned bits, Slot slot) {
    DebugRegister made = slot_register(std::move(name), bits, slot);
    made.write = [bits, slot](Registers& registers, u128 value) {
        registers.slots[slot] = sign_extend(value, bits);
    };
    return made;
}

/// With 32-bit registers, an odd register is the upper half of the double in the even register below it.
DebugRegister narrow_float_register(std::string name, unsigned number) {
    const Slot pair = mips::fpr(number - number % 2);
    const Field half = number % 2 == 0 ? Field{31, 0} : Field{63, 32};
    const auto read = [=](const Registers& registers) { return half.of(registers.slots[pair]); };
    const auto write = [=](Registers& registers, u128 value) {
        registers.slots[pair] = (registers.slots[pair] & ~half.mask()) | half.with(value);
    };
    return {std::move(name), word, "ieee_single", read, write};
}

Feature cpu(unsigned bits) {
    Feature feature{"org.gnu.gdb.mips.cpu", {constant("r0", bits, 0)}};
    for (Slot number = 1; number < slot::integer_count; ++number) {
        feature.registers.push_back(integer_register(fmt::format("r{}", number), bits, number));
    }
    feature.registers.push_back(integer_register("lo", bits, mips::lo));
    feature.registers.push_back(integer_register("hi", bits, mips::hi));
    feature.registers.push_back(program_counter(bits, low_mask(bits)));
    return feature;
}

// gdb requires these registers, although a user program cannot read them.
Feature cp0(unsigned bits) {
    return {"org.gnu.gdb.mips.cp0",
            {constant("status", bits, bits == word ? 0 : status_fr), {"badvaddr", bits}, {"cause", bits}}};
}

Feature fpu(unsigned bits) {
    Feature feature{"org.gnu.gdb.mips.fpu"};
    for (unsigned number = 0; number < mips::fpr_count; ++number) {
        const std::string name = fmt::format("f{}", number);
        feature.registers.push_back(bits == word
                                        ? narrow_float_register(name, number)
                                        : slot_register(name, bits, mips::fpr(number), "ieee_double"));
    }
    feature.registers.push_back({"fcsr", bits, "int", mips::read_fcsr, mips::write_fcsr});
    feature.registers.push_back({"fir", bits});
    return feature;
}

Feature dsp(unsigned bits) {
    Feature feature{"org.gnu.gdb.mips.dsp"};
    for (unsigned number = 1; number < mips::accumulators.size(); ++number) {
        const auto [hi, lo] = mips::accumulators[number];
        feature.registers.push_back(integer_register(fmt::format("hi{}", number), bits, hi));
        feature.registers.push_back(integer_register(fmt::format("lo{}", number), bits, lo));
    }
    feature.registers.push_back(slot_register("dspctl", word, mips::dsp_control));
    return feature;
}

}  // namespace

RegisterSet mips_registers(unsigned bits, std::endian byte_order, bool has_dsp) {
    RegisterSet set{"mips", byte_order, {cpu(bits), cp0(bits), fpu(bits)}};
    if (has_dsp) {
        set.features.push_back(dsp(bits));
    }
    return set;
}

}  // namespace pmusim::debug
