#pragma once

#include "base/bits.hpp"

/// Defines the mailbox registers of the Octeon's central interrupt unit.
namespace pmusim::mailbox {

inline constexpr u32 window_size = 0x100;

// The registers are 8 bytes apart, although a mailbox has only 32 bits.
constexpr u32 MBOX_SET(unsigned cpu) {
    return cpu * sizeof(u64);
}

constexpr u32 MBOX_CLR(unsigned cpu) {
    constexpr u32 first = 0x80;
    return first + cpu * sizeof(u64);
}

}  // namespace pmusim::mailbox
