#pragma once

#include <span>
#include <string>

#include <fmt/format.h>

#include "kernel/common/kernel_symbol.hpp"

namespace pmusim {

/// Returns the symbols, of which there is at least one, in the format of /proc/kallsyms. `_text` is an
/// absolute symbol, so that it does not take the place of the first routine's name.
inline std::string kallsyms(std::span<const KernelSymbol> symbols, bool hides_addresses = false) {
    std::string list;
    const int digits = symbols.front().address > low_mask(32) ? 16 : 8;
    const auto add = [&](u64 address, char type, const std::string& name) {
        list += fmt::format("{:0{}x} {} {}\n", hides_addresses ? 0 : address, digits, type, name);
    };
    add(symbols.front().address, 'A', "_text");
    for (const KernelSymbol& symbol : symbols) {
        add(symbol.address, 'T', symbol.name);
    }
    add(symbols.back().address + symbols.back().size, 'T', "_etext");
    return list;
}

}  // namespace pmusim
