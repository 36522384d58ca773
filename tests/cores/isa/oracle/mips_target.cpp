#include "tests/cores/isa/oracle/mips_target.hpp"

#include <cstring>

#include <fmt/format.h>

#include "cores/isa/block_builder.hpp"
#include "cores/isa/mips/state.hpp"
#include "tests/cores/isa/oracle/random_values.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test::oracle {
namespace {

constexpr Slot delay_slot_counter = 26;
constexpr u32 count_in_delay_slot = 0x275a0001;  // addiu $26, $26, 1

/// These are the indices of the members of `struct context` in guests/mips.h.
namespace context {
constexpr unsigned pc = 0;
constexpr unsigned gpr = 1;
constexpr unsigned fpr = gpr + slot::integer_count;
constexpr unsigned hi = fpr + mips::fpr_count;
constexpr unsigned lo = hi + 1;
constexpr unsigned fcsr = lo + 1;
constexpr unsigned user_local = fcsr + 1;
constexpr unsigned dsp = user_local + 1;
/// DSPControl and the three extra accumulators are consecutive in the slots too.
constexpr unsigned dsp_count = 7;
using Values = std::array<u64, dsp + dsp_count>;
}  // namespace context

std::string architecture_of(const MipsVariant& variant) {
    return fmt::format("mips{}{}", variant.is_64_bit ? "64" : "",
                       variant.byte_order == std::endian::little ? "el" : "");
}

}  // namespace

std::string mips_triple(const MipsVariant& variant) {
    return architecture_of(variant) + (variant.is_64_bit ? "-linux-gnuabi64" : "-linux-gnu");
}

affine::Format MipsTarget::address_format() const {
    return is_64_bit() ? affine::Format{} : affine::Format{.bits = 32, .sign_extended = true};
}

unsigned MipsTarget::instruction_alignment(u32 /*mode*/) const {
    return mips::instruction_bytes;
}

Registers MipsTarget::random_registers(u32 /*mode*/, Random& random) const {
    const auto random_register = [&] {
        const bool wide = is_64_bit() && !one_in(random, 3);
        return wide ? random_integer(random, 64) : mips::extend_word(random_integer(random, 32));
    };
    Registers registers;
    // Equal operands are an edge case too.
    constexpr u64 repeat_rarity = 8;
    for (unsigned index = 1; index < slot::integer_count; ++index) {
        registers.slots[index] =
            one_in(random, repeat_rarity) ? registers.slots[random.below(index)] : random_register();
    }
    for (const Slot special : {mips::hi, mips::lo, slot::thread_pointer}) {
        registers.slots[special] = random_register();
    }
    if (mips_.variant().has_dsp) {
        for (const auto [hi, lo] : mips::accumulators) {
            const u64 value = random_integer(random, 64) >> (one_in(random, 2) ? 0 : random.below(64));
            registers.slots[hi] = mips::extend_word(value >> 32);
            registers.slots[lo] = mips::extend_word(value);
        }
        const u64 hidden = one_in(random, 4) ? 0 : mips::dsp::ouflag.mask();
        registers.slots[mips::dsp_control] = random.next() & mips::dsp::all_fields & ~hidden;
    }
    if (mips_.variant().has_fpu) {
        for (unsigned index = 0; index < mips::fpr_count; index += is_64_bit() ? 1 : 2) {
            registers.slots[mips::fpr(index)] = random_vector(random);
        }
        // Flags that are already set would hide those that an instruction sets.
        constexpr u64 always = mips::fcsr::fcc0.mask() | mips::fcsr::fcc7_to_1.mask();
        constexpr u64 ieee_exceptions = mips::fcsr::flags.mask() | mips::fcsr::cause.with(low_mask(5));
        mips::write_fcsr(registers,
                         random.next() & (always | (one_in(random, 2) ? mips::fcsr::rm.mask() : 0) |
                                          (one_in(random, 4) ? ieee_exceptions : 0)));
    }
    return registers;
}

u32 MipsTarget::adjust(u32 word, const Pattern& /*pattern*/, u32 /*mode*/, Random& /*random*/) const {
    return word;
}

bool MipsTarget::admits(u32 word, const Instruction& instruction) const {
    constexpr Pattern operands = "------ sssss ttttt ----- ----- ------";
    return instruction.branch.kind == Branch::Kind::none ||
           (operands.extract(word, 's') != delay_slot_counter &&
            operands.extract(word, 't') != delay_slot_counter);
}

Bytes MipsTarget::bytes_of(std::initializer_list<u32> words) const {
    Bytes bytes;
    for (const u32 word : words) {
        const auto stored = std::bit_cast<std::array<u8, sizeof word>>(in_guest_order(word));
        bytes.insert(bytes.end(), stored.begin(), stored.end());
    }
    return bytes;
}

Bytes MipsTarget::encode(u32 word, unsigned /*width*/, u32 /*mode*/) const {
    Bytes bytes = bytes_of({word, count_in_delay_slot});
    BlockBuilder block({}, bytes);
    mips_.decode(block);
    bytes.resize(block.next_location().pc);
    return bytes;
}

Bytes MipsTarget::breakpoint(u32 /*mode*/, u64 variation) const {
    constexpr Pattern break_word = "000000 ccccc ccccc ccccc ccccc 001101";
    return bytes_of({break_word.insert(break_word.value(), 'c', variation)});
}

std::vector<std::string> MipsTarget::qemu_command() const {
    const char* const cpu = mips_.variant().cavium ? "Octeon68XX" : is_64_bit() ? "MIPS64R2-generic" : "34Kf";
    return {"qemu-" + architecture_of(mips_.variant()), "-cpu", cpu};
}

std::vector<std::string> MipsTarget::runner_options() const {
    std::vector<std::string> options = {"--target=" + mips_triple(mips_.variant()),
                                        "-mno-abicalls",
                                        "-G0",
                                        "-Wl,--entry=_start",
                                        "-include",
                                        source_path("tests/cores/isa/oracle/guests/mips.h")};
    if (!mips_.variant().has_fpu) {
        options.insert(options.end(), {"-msoft-float", "-DNO_FPU"});
    } else if (!is_64_bit()) {
        options.emplace_back("-mfp32");  // This makes qemu pair the registers.
    }
    return options;
}

Bytes MipsTarget::pack(const Registers& registers) const {
    context::Values values{};
    values[context::pc] = registers.location.pc;
    std::copy_n(registers.slots.begin(), slot::integer_count, &values[context::gpr]);
    for (unsigned index = 0; index < mips::fpr_count; ++index) {
        const u64 half_of_pair = registers.slots[mips::fpr(index & ~1U)] >> index % 2 * 32 & low_mask(32);
        values[context::fpr + index] = is_64_bit() ? registers.slots[mips::fpr(index)] : half_of_pair;
    }
    values[context::hi] = registers.slots[mips::hi];
    values[context::lo] = registers.slots[mips::lo];
    values[context::fcsr] = mips::read_fcsr(registers);
    values[context::user_local] = registers.slots[slot::thread_pointer];
    std::copy_n(&registers.slots[mips::dsp_control], context::dsp_count, &values[context::dsp]);
    for (u64& value : values) {
        value = in_guest_order(value);
    }
    Bytes bytes(sizeof values);
    std::memcpy(bytes.data(), values.data(), sizeof values);
    return bytes;
}

Registers MipsTarget::unpack(std::span<const u8> context) const {
    context::Values values{};
    std::memcpy(values.data(), context.data(), sizeof values);
    for (u64& value : values) {
        value = in_guest_order(value);
    }
    const affine::Format format = address_format();
    Registers registers;
    registers.location.pc = values[context::pc] & low_mask(format.bits);
    for (unsigned index = 0; index < slot::integer_count; ++index) {
        registers.slots[index] = format.fit(values[context::gpr + index]);
    }
    for (unsigned index = 0; index < mips::fpr_count; ++index) {
        const u64 value = values[context::fpr + index];
        if (is_64_bit()) {
            registers.slots[mips::fpr(index)] = value;
        } else {
            registers.slots[mips::fpr(index & ~1U)] |= (value & low_mask(32)) << index % 2 * 32;
        }
    }
    registers.slots[mips::hi] = format.fit(values[context::hi]);
    registers.slots[mips::lo] = format.fit(values[context::lo]);
    registers.slots[slot::thread_pointer] = values[context::user_local];
    for (unsigned index = 0; index < context::dsp_count; ++index) {
        registers.slots[mips::dsp_control + index] = format.fit(values[context::dsp + index]);
    }
    mips::write_fcsr(registers, values[context::fcsr]);
    return registers;
}

std::vector<NamedValue> MipsTarget::visible_state(const Registers& registers) const {
    std::vector<NamedValue> values = {{"pc", registers.location.pc},
                                      {"hi", registers.slots[mips::hi]},
                                      {"lo", registers.slots[mips::lo]},
                                      {"fcsr", mips::read_fcsr(registers)},
                                      {"UserLocal", registers.slots[slot::thread_pointer]},
                                      {"DSPControl", registers.slots[mips::dsp_control]}};
    for (unsigned index = 1; index < mips::accumulators.size(); ++index) {
        values.push_back({fmt::format("hi{}", index), registers.slots[mips::accumulators[index].hi]});
        values.push_back({fmt::format("lo{}", index), registers.slots[mips::accumulators[index].lo]});
    }
    for (unsigned index = 0; index < slot::integer_count; ++index) {
        values.push_back({fmt::format("${}", index), registers.slots[index]});
    }
    for (unsigned index = 0; index < mips::fpr_count; ++index) {
        values.push_back({fmt::format("$f{}", index), registers.slots[mips::fpr(index)]});
    }
    return values;
}

}  // namespace pmusim::test::oracle
