#pragma once

#include <memory>

#include "kernel/common/platform.hpp"
#include "kernel/irq/interrupt_controller.hpp"
#include "kernel/time/event_timer.hpp"

namespace pmusim {

std::unique_ptr<InterruptController> make_controller_driver(const Platform::Controller& controller);
std::unique_ptr<EventTimer> make_timer_driver(const Platform::Timer& timer);

}  // namespace pmusim
