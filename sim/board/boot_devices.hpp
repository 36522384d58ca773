#pragma once

#include <optional>

#include "base/clock.hpp"
#include "kernel/common/platform.hpp"

namespace pmusim {

/// Describes the devices that the kernel model does not use. A board has them only when it boots an image.
struct BootDevices {
    struct ClockedDevice {
        Platform::Device place;
        u64 hz = 0;
        Picoseconds access = 0;
    };

    enum class UartKind : u8 { none, pl011, uart16550 };

    UartKind uart_kind = UartKind::none;
    ClockedDevice uart;
    std::optional<ClockedDevice> dual_timer;
    /// This is the address of a Cortex-A9 MPCore's private region, which holds the SCU and the global timer.
    std::optional<u64> mpcore_base;
    /// The firmware offers an idle state, and a PMU loses power only there and not in a plain WFI.
    bool has_idle_state = false;
};

}  // namespace pmusim
