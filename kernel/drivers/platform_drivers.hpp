#pragma once

#include <memory>

#include "kernel/common/platform.hpp"
#include "kernel/irq/interrupt_controller.hpp"
#include "kernel/time/clock_event_device.hpp"

namespace pmusim {

/// Chooses the driver for the board's interrupt controller. Models Linux's `irqchip_init`.
std::unique_ptr<InterruptController> make_controller_driver(const Platform::Controller& controller);
/// Chooses the driver for the board's timer. Models Linux's `timer_probe`.
std::unique_ptr<ClockEventDevice> make_timer_driver(const Platform::Timer& timer);

}  // namespace pmusim
