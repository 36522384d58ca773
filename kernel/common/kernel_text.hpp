#pragma once

#include <vector>

#include "cores/processor.hpp"
#include "kernel/common/kernel_symbol.hpp"
#include "kernel/common/settings.hpp"

namespace pmusim {

/// Returns a symbol for each routine, laid out from `start` in the order of Routine.
inline std::vector<KernelSymbol> lay_out_kernel(const KernelSettings& settings, u64 start) {
    constexpr u64 routine_bytes = 0x400;
    std::vector<KernelSymbol> symbols;
    symbols.reserve(settings.routines.size());
    for (const RoutineSettings& routine : settings.routines) {
        symbols.push_back({routine.symbol, start + symbols.size() * routine_bytes, routine_bytes});
    }
    return symbols;
}

/// Returns an address that is as far into the symbol as the work is into its cycles.
inline u64 address_in(const KernelSymbol& symbol, const KernelWork& work) {
    constexpr u64 instruction_bytes = 4;
    return symbol.address +
           align_down(scale(symbol.size, work.cycles_done, work.cost[Event::cycles]), instruction_bytes);
}

}  // namespace pmusim
