#include <fmt/format.h>

#include "cores/isa/arm32/common/state.hpp"
#include "cores/isa/arm32/common/vfp_state.hpp"
#include "cores/isa/arm64/state.hpp"
#include "sim/debug/register_set.hpp"

namespace pmusim::debug {
namespace {

constexpr unsigned word = 32;
constexpr unsigned doubleword = 64;
constexpr unsigned quadword = 128;

Feature arm32_core() {
    Feature core{"org.gnu.gdb.arm.core"};
    for (Slot number = 0; number < arm32::sp; ++number) {
        core.registers.push_back(slot_register(fmt::format("r{}", number), word, number, "uint32"));
    }
    core.registers.push_back(slot_register("sp", word, arm32::sp, "data_ptr"));
    core.registers.push_back(slot_register("lr", word, arm32::lr, "uint32"));
    core.registers.push_back(program_counter(word, ~bit(0)));
    core.registers.push_back(status_register("cpsr", arm32::read_cpsr, arm32::write_cpsr));
    return core;
}

Feature arm32_vfp() {
    constexpr unsigned double_count = 32;
    Feature vfp{"org.gnu.gdb.arm.vfp"};
    for (unsigned number = 0; number < double_count; ++number) {
        vfp.registers.push_back(
            slot_register(fmt::format("d{}", number), doubleword, arm32::double_slot(number), "ieee_double"));
    }
    vfp.registers.push_back(status_register("fpscr", arm32::read_fpscr, arm32::write_fpscr));
    return vfp;
}

Feature arm64_core() {
    Feature core{"org.gnu.gdb.aarch64.core"};
    for (Slot number = 0; number < arm64::sp; ++number) {
        core.registers.push_back(slot_register(fmt::format("x{}", number), doubleword, number));
    }
    core.registers.push_back(slot_register("sp", doubleword, arm64::sp, "data_ptr"));
    core.registers.push_back(program_counter(doubleword, low_mask(doubleword)));
    core.registers.push_back(status_register("cpsr", arm64::read_nzcv, arm64::write_nzcv));
    return core;
}

/// Returns the XML of the type "vector", with which $v0.d.f[1] is the upper double of V0 and $v0.b.u[0] is
/// its lowest byte.
std::string arm64_vector_type() {
    struct Lanes {
        char name;
        unsigned bits;
        std::string_view float_type;
    };
    constexpr auto all_lanes = std::to_array<Lanes>(
        {{'d', 64, "ieee_double"}, {'s', 32, "ieee_single"}, {'h', 16, "ieee_half"}, {'b', 8}, {'q', 128}});

    std::string types;
    std::string sizes;
    for (const Lanes& lanes : all_lanes) {
        std::string views;
        const auto add_view = [&](char name, std::string_view element) {
            types += fmt::format(R"(<vector id="{}{}" type="{}" count="{}"/>)", lanes.name, name, element,
                                 quadword / lanes.bits);
            views += fmt::format(R"(<field name="{1}" type="{0}{1}"/>)", lanes.name, name);
        };
        if (!lanes.float_type.empty()) {
            add_view('f', lanes.float_type);
        }
        add_view('u', fmt::format("uint{}", lanes.bits));
        add_view('s', fmt::format("int{}", lanes.bits));
        types += fmt::format(R"(<union id="{}_lanes">{}</union>)", lanes.name, views);
        sizes += fmt::format(R"(<field name="{0}" type="{0}_lanes"/>)", lanes.name);
    }
    return fmt::format(R"({}<union id="vector">{}</union>)", types, sizes);
}

Feature arm64_fpu() {
    Feature fpu{.name = "org.gnu.gdb.aarch64.fpu", .types = arm64_vector_type()};
    for (unsigned number = 0; number < arm64::vector_count; ++number) {
        const Slot low = arm64::vector_slot(number);
        const auto read = [low](const Registers& registers) {
            return u128{registers.slots[low + 1]} << doubleword | registers.slots[low];
        };
        const auto write = [low](Registers& registers, u128 value) {
            registers.slots[low] = value;
            registers.slots[low + 1] = value >> doubleword;
        };
        fpu.registers.push_back({fmt::format("v{}", number), quadword, "vector", read, write});
    }
    fpu.registers.push_back(status_register("fpsr", arm64::read_fpsr, arm64::write_fpsr));
    fpu.registers.push_back(status_register("fpcr", arm64::read_fpcr, arm64::write_fpcr));
    return fpu;
}

}  // namespace

RegisterSet arm32_registers() {
    const Feature tls{"org.gnu.gdb.arm.tls",
                      {slot_register("tpidruro", word, slot::thread_pointer, "data_ptr")}};
    return {.architecture = "arm", .features = {arm32_core(), arm32_vfp(), {"org.gnu.gdb.arm.neon"}, tls}};
}

RegisterSet arm64_registers() {
    const Feature tls{"org.gnu.gdb.aarch64.tls",
                      {slot_register("tpidr", doubleword, slot::thread_pointer, "data_ptr")}};
    return {.architecture = "aarch64", .features = {arm64_core(), arm64_fpu(), tls}};
}

}  // namespace pmusim::debug
