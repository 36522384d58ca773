#include "devices/timers/private_timer.hpp"

#include "base/error.hpp"
#include "devices/timers/private_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace private_timer;

constexpr u32 control_bits =
    CONTROL_ENABLE | CONTROL_AUTO_RELOAD | CONTROL_IRQ_ENABLE | CONTROL_PRESCALER.mask();

}  // namespace

PrivateTimer::PrivateTimer(const sc_core::sc_module_name& name, const PrivateTimerSettings& settings)
    : sc_module(name),
      counter_(Clock(settings.hz)),
      table_({Subsystem::bus, basename()}, window_size, registers(),
             {.before_access = [this] { counter_.catch_up(systemc_now()); },
              .after_write = [this] { update(); }}) {
    if (settings.hz == 0) {
        throw Error("the clock of {} must be faster than 0 Hz", basename());
    }
    SC_HAS_PROCESS(PrivateTimer);
    SC_METHOD(expire);
    sensitive << alarm_.event();
    dont_initialize();
}

std::vector<Register> PrivateTimer::registers() {
    // clang-format off
    return {
        {.name = "LOAD", .offset = LOAD, .storage = &load_,
         .write = [this](const auto&) { counter_.set_count(load_); }},
        {.name = "COUNTER", .offset = COUNTER, .read = [this](const auto&) { return counter_.count(); },
         .write = [this](const auto& access) { counter_.set_count(access.merged_into(counter_.count())); }},
        {.name = "CONTROL", .offset = CONTROL, .writable = control_bits, .storage = &control_},
        {.name = "INTERRUPT_STATUS", .offset = INTERRUPT_STATUS, .writable = INTERRUPT_STATUS_EVENT,
         .read = [this](const auto&) { return counter_.has_event() ? INTERRUPT_STATUS_EVENT : 0; },
         .write = [this](const auto& access) {
             if (access.value != 0) {
                 counter_.clear_event();
             }
         }},
    };
    // clang-format on
}

// Only an event that raises the line needs an alarm. Any other event is noticed at the next access.
void PrivateTimer::update() {
    counter_.set_mode({.runs = has(CONTROL_ENABLE),
                       .ticks_per_step = CONTROL_PRESCALER.of(control_) + 1,
                       .reload = has(CONTROL_AUTO_RELOAD) ? load_ : 0});
    irq_.drive(counter_.has_event() && has(CONTROL_IRQ_ENABLE));
    alarm_.set(!counter_.has_event() && has(CONTROL_IRQ_ENABLE) ? counter_.next_event() : never);
}

void PrivateTimer::expire() {
    counter_.catch_up(systemc_now());
    update();
}

}  // namespace pmusim
