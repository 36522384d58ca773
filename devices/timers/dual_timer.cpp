#include "devices/timers/dual_timer.hpp"

#include <algorithm>
#include <string_view>

#include "base/primecell.hpp"
#include "devices/timers/dual_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace dual_timer;

constexpr u32 control_bits = CONTROL_ONE_SHOT | CONTROL_32_BITS | CONTROL_PRESCALE.mask() |
                             CONTROL_INT_ENABLE | CONTROL_PERIODIC | CONTROL_ENABLE;
constexpr unsigned bits_per_prescale_stage = 4;

}  // namespace

DualTimer::DualTimer(const sc_core::sc_module_name& name, Clock clock)
    : sc_module(name),
      timers_{Timer{DownCounter(clock)}, Timer{DownCounter(clock)}},
      table_({Subsystem::bus, basename()}, primecell::window_size, registers(),
             {.before_access = [this] { catch_up(); }, .after_write = [this] { update(); }}) {
    for (Timer& timer : timers_) {
        timer.counter.set_count(whole_register);
    }
    SC_HAS_PROCESS(DualTimer);
    SC_METHOD(expire);
    sensitive << alarm_.event();
    dont_initialize();
}

std::vector<Register> DualTimer::registers() {
    std::vector<Register> rows = {primecell::identification(peripheral_id)};
    u32 base = 0;
    for (Timer& timer : timers_) {
        const auto numbered = [number = base / stride + 1](std::string_view suffix) {
            return fmt::format("Timer{}{}", number, suffix);
        };
        // clang-format off
        rows.insert(rows.end(), {
            // A load value of 0 raises the interrupt at the next step.
            {.name = numbered("Load"), .offset = base + TimerLoad, .storage = &timer.load,
             .write = [&timer](const auto&) { timer.counter.set_count(std::max(timer.load, 1U)); }},
            {.name = numbered("Value"), .offset = base + TimerValue,
             .read = [&timer](const auto&) { return timer.counter.count(); }},
            {.name = numbered("Control"), .offset = base + TimerControl, .reset = CONTROL_INT_ENABLE,
             .writable = control_bits, .storage = &timer.control},
            {.name = numbered("IntClr"), .offset = base + TimerIntClr,
             .write = [&timer](const auto&) { timer.counter.clear_event(); }},
            {.name = numbered("RIS"), .offset = base + TimerRIS,
             .read = [&timer](const auto&) { return timer.counter.has_event(); }},
            {.name = numbered("MIS"), .offset = base + TimerMIS,
             .read = [&timer](const auto&) { return timer.interrupts(); }},
            {.name = numbered("BGLoad"), .offset = base + TimerBGLoad, .storage = &timer.load},
        });
        // clang-format on
        base += stride;
    }
    return rows;
}

bool DualTimer::Timer::interrupts() const {
    return counter.has_event() && has(CONTROL_INT_ENABLE);
}

void DualTimer::Timer::apply_control() {
    const u32 largest = has(CONTROL_32_BITS) ? whole_register : low_mask(16);
    const u32 reload = has(CONTROL_PERIODIC) ? load & largest : largest;
    counter.set_mode({.runs = has(CONTROL_ENABLE),
                      .ticks_per_step = bit(bits_per_prescale_stage * CONTROL_PRESCALE.of(control)),
                      .reload = has(CONTROL_ONE_SHOT) ? 0 : reload});
    if (has(CONTROL_ENABLE) && counter.count() > largest) {
        counter.set_count(counter.count() & largest);
    }
}

void DualTimer::catch_up() {
    for (Timer& timer : timers_) {
        timer.counter.catch_up(systemc_now());
    }
}

void DualTimer::update() {
    Picoseconds next_rise = never;
    for (Timer& timer : timers_) {
        timer.apply_control();
        if (timer.has(CONTROL_INT_ENABLE) && !timer.counter.has_event()) {
            next_rise = std::min(next_rise, timer.counter.next_event());
        }
    }
    irq_.drive(std::ranges::any_of(timers_, &Timer::interrupts));
    alarm_.set(next_rise);
}

void DualTimer::expire() {
    catch_up();
    update();
}

}  // namespace pmusim
