#pragma once

#include "cores/isa/mips/state.hpp"
#include "process/memory/user_memory.hpp"

// These are the general registers that system calls and signal handlers use.
namespace pmusim::process::mips_port {

inline constexpr Slot v0 = 2;
inline constexpr Slot v1 = 3;
inline constexpr Slot a0 = 4;
inline constexpr Slot a1 = 5;
inline constexpr Slot a2 = 6;
inline constexpr Slot a3 = 7;
/// Position-independent code expects a function's own address in this register on entry.
inline constexpr Slot t9 = 25;

constexpr bool is_o32(const DataModel& model) {
    return model.word_size == sizeof(u32);
}

constexpr u64 to_register(const DataModel& model, u64 word) {
    return is_o32(model) ? mips::extend_word(word) : word;
}

constexpr u64 from_register(const DataModel& model, u64 value) {
    return is_o32(model) ? static_cast<u32>(value) : value;
}

}  // namespace pmusim::process::mips_port
