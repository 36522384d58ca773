#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/common/kernel_symbol.hpp"

namespace pmusim {

/// Presents the modelled kernel in the forms that perf reads: a symbol list, an ELF file and a build ID.
class KernelImage {
public:
    using BuildId = std::array<u8, 20>;

    static constexpr std::string_view name = "[kernel.kallsyms]";
    /// This symbol is at start(). perf uses it to work out whether the kernel was relocated.
    static constexpr std::string_view start_symbol = "_text";

    /// `symbols` are in order of address, and there is at least one. `machine` is as uname gives it.
    KernelImage(std::vector<KernelSymbol> symbols, std::string machine);

    u64 start() const { return symbols_.front().address; }
    u64 size() const { return symbols_.back().address + symbols_.back().size - start(); }
    /// Returns an ID that is derived from the machine and the symbols. Without one, perf would use its own
    /// host's symbols.
    const BuildId& build_id() const { return build_id_; }

    /// Returns the symbols in the format of /proc/kallsyms.
    std::string symbol_list() const;
    /// Returns an ELF file of the symbols, because `perf annotate` complains of any symbol that has none. The
    /// routines have no code, so their bodies are zeros. Returns nothing for an unknown machine.
    std::optional<std::string> elf_file() const;

private:
    std::vector<KernelSymbol> symbols_;
    std::string machine_;
    BuildId build_id_{};
};

}  // namespace pmusim
