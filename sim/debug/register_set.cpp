#include "sim/debug/register_set.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "sim/debug/packets.hpp"

namespace pmusim::debug {

DebugRegister slot_register(std::string name, unsigned bits, Slot slot, std::string type) {
    return {std::move(name), bits, std::move(type),
            [slot](const Registers& registers) { return registers.slots[slot]; },
            [slot](Registers& registers, u128 value) { registers.slots[slot] = value; }};
}

DebugRegister status_register(std::string name, u32 (*read)(const Registers&), void (*write)(Registers&, u32),
                              std::string type) {
    constexpr unsigned bits = 32;
    return {std::move(name), bits, std::move(type), read, write};
}

DebugRegister program_counter(unsigned bits, u64 writable) {
    return {"pc", bits, "code_ptr", [](const Registers& registers) { return registers.location.pc; },
            [writable](Registers& registers, u128 value) { registers.location.pc = value & writable; }};
}

std::vector<const DebugRegister*> RegisterSet::all() const {
    std::vector<const DebugRegister*> found;
    for (const Feature& feature : features) {
        for (const DebugRegister& each : feature.registers) {
            found.push_back(&each);
        }
    }
    return found;
}

std::string RegisterSet::xml(bool runs_under_linux) const {
    std::string text = fmt::format(R"(<?xml version="1.0"?><target><architecture>{}</architecture>{})",
                                   architecture, runs_under_linux ? "<osabi>GNU/Linux</osabi>" : "");
    for (const Feature& feature : features) {
        text += fmt::format(R"(<feature name="{}">{})", feature.name, feature.types);
        const std::string group = feature.group.empty() ? "" : fmt::format(R"( group="{}")", feature.group);
        for (const DebugRegister& each : feature.registers) {
            text += fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"{}/>)", each.name, each.bits,
                                each.type, group);
        }
        text += "</feature>";
    }
    return text + "</target>";
}

std::string RegisterSet::read(const DebugRegister& which, const Registers& registers) const {
    if (!which.read) {
        constexpr unsigned bits_per_digit = 4;
        return std::string(which.bits / bits_per_digit, 'x');
    }
    const u128 value = which.read(registers);
    std::string bytes(reinterpret_cast<const char*>(&value), which.bytes());
    if (byte_order == std::endian::big) {
        std::ranges::reverse(bytes);
    }
    return to_hex(bytes);
}

void RegisterSet::write(const DebugRegister& which, Registers& registers, std::string bytes) const {
    if (bytes.size() != which.bytes()) {
        throw BadPacket();
    }
    if (!which.read || read(which, registers) == to_hex(bytes)) {
        return;
    }
    if (!which.write) {
        throw BadPacket();
    }
    if (byte_order == std::endian::big) {
        std::ranges::reverse(bytes);
    }
    u128 value = 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    which.write(registers, value);
}

}  // namespace pmusim::debug
