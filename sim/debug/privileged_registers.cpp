// This file describes to gdb the registers that a booted core has beyond those of a user program.

#include <algorithm>

#include <fmt/format.h>

#include "cores/isa/arm32/privileged/arm32_privileged.hpp"
#include "cores/isa/arm64/privileged/arm64_privileged.hpp"
#include "cores/isa/arm64/privileged/fields.hpp"
#include "cores/isa/arm64/state.hpp"
#include "sim/debug/packets.hpp"
#include "sim/debug/register_set.hpp"

namespace pmusim::debug {
namespace {

constexpr unsigned word = 32;
constexpr unsigned doubleword = 64;

DebugRegister& cpsr_of(RegisterSet& set) {
    return *std::ranges::find(set.features.front().registers, "cpsr", &DebugRegister::name);
}

Feature& add_system_feature(RegisterSet& set) {
    return set.features.emplace_back(Feature{.name = "pmusim.system", .group = "system"});
}

DebugRegister system_register(PrivilegedArchitecture& architecture, std::string_view name, unsigned bits,
                              SystemRegister id) {
    const auto read = [&architecture, id](const Registers&) {
        return architecture.read_register(id, Level::kernel).value();
    };
    const auto write = [&architecture, id](Registers&, u128 value) {
        if (!architecture.write_register(id, value, Level::kernel)) {
            throw BadPacket();
        }
    };
    return {std::string(name), bits, fmt::format("uint{}", bits), read, write};
}

/// Describes a banked register. `place` returns a reference to its slot, which depends on the current mode.
template <typename Place>
DebugRegister banked(const std::string& name, Place place) {
    return {.name = name,
            .bits = word,
            .type = "uint32",
            .read = [place](Registers copy) { return place(copy); },
            .write = [place](Registers& registers, u128 value) { place(registers) = value; }};
}

void add_banked_registers(Feature& feature) {
    using namespace arm32::privileged;
    constexpr auto banks = std::to_array<std::pair<std::string_view, Mode>>({{"usr", Mode::user},
                                                                             {"svc", Mode::supervisor},
                                                                             {"abt", Mode::abort},
                                                                             {"und", Mode::undefined},
                                                                             {"irq", Mode::irq},
                                                                             {"fiq", Mode::fiq}});
    feature.registers.push_back(banked("spsr", spsr));
    for (const auto& [suffix, mode] : banks) {
        for (const auto& [name, number] : {std::pair{"sp", arm32::sp}, {"lr", arm32::lr}}) {
            const auto place = [bank = mode, index = number](Registers& registers) -> u64& {
                return banked_register(registers, bank, index);
            };
            feature.registers.push_back(banked(fmt::format("{}_{}", name, suffix), place));
        }
    }
}

RegisterSet registers_of(Arm32Privileged& architecture) {
    using namespace arm32::privileged;
    RegisterSet set = arm32_registers();
    cpsr_of(set).read = read_whole_cpsr;
    cpsr_of(set).write = [&architecture](Registers& registers, u128 value) {
        write_whole_cpsr(registers, value);
        architecture.update_context();
    };
    Feature& feature = add_system_feature(set);
    add_banked_registers(feature);
    for (const ControlRegister& row : control_register_table()) {
        if (std::ranges::count(feature.registers, row.name, &DebugRegister::name) == 0) {
            feature.registers.push_back(system_register(architecture, row.name, word, row.id));
        }
    }
    return set;
}

RegisterSet registers_of(Arm64Privileged& architecture) {
    using namespace arm64;
    RegisterSet set = arm64_registers();
    cpsr_of(set).read = [&architecture](const Registers&) { return architecture.pstate(); };
    cpsr_of(set).write = [&architecture](Registers& registers, u128 value) {
        if (pstate::m.of(value) != pstate::m.of(architecture.pstate())) {
            throw BadPacket();
        }
        write_nzcv(registers, value);
        registers.slots[slot::exception_masks] = value & pstate::daif.mask();
    };
#define PMUSIM_REGISTER_TEXT(name, ...) #name,
    constexpr std::array names = {PMUSIM_AARCH64_REGISTERS(PMUSIM_REGISTER_TEXT)};
    Feature& feature = add_system_feature(set);
    for (std::size_t row = 0; row < names.size(); ++row) {
        feature.registers.push_back(
            system_register(architecture, names[row], doubleword, register_rows[row].id));
    }
    return set;
}

}  // namespace

RegisterSet privileged_registers(PrivilegedArchitecture& architecture) {
    auto* const arm32 = dynamic_cast<Arm32Privileged*>(&architecture);
    return arm32 != nullptr ? registers_of(*arm32)
                            : registers_of(dynamic_cast<Arm64Privileged&>(architecture));
}

}  // namespace pmusim::debug
