#pragma once

#include "base/bits.hpp"

/// The mailboxes of the Octeon's central interrupt unit, as a driver sees them.
namespace pmusim::mailbox {

inline constexpr u32 window_size = 0x100;

// The registers are 64 bits apart, and each mailbox has 32.
constexpr u32 MBOX_SET(unsigned cpu) {
    return cpu * sizeof(u64);
}

constexpr u32 MBOX_CLR(unsigned cpu) {
    constexpr u32 first = 0x80;
    return first + cpu * sizeof(u64);
}

}  // namespace pmusim::mailbox
