#include "devices/timers/global_timer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "devices/timers/global_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace global_timer;
using Request = const RegisterAccess&;

constexpr u32 shared_bits = CONTROL_ENABLE | CONTROL_PRESCALER.mask();
constexpr u32 banked_bits = CONTROL_COMP_ENABLE | CONTROL_IRQ_ENABLE | CONTROL_AUTO_INCREMENT;

Field half(Request request) {
    return request.index == 0 ? Field{31, 0} : Field{63, 32};
}

void write_half(u64& value, Request request) {
    const Field field = half(request);
    value = (value & ~field.mask()) | field.with(request.merged_into(field.of(value)));
}

}  // namespace

GlobalTimer::Bank::Bank(RegisterTable& table, unsigned cpu)
    : socket(fmt::format("socket_{}", cpu).c_str(), table, cpu), irq(fmt::format("irq_{}", cpu).c_str()) {}

void GlobalTimer::Bank::compare_with(u64 count) {
    if (!has(CONTROL_COMP_ENABLE) || count < comparator) {
        return;
    }
    event = true;
    if (has(CONTROL_AUTO_INCREMENT) && increment != 0) {
        comparator += ((count - comparator) / increment + 1) * increment;
    }
}

GlobalTimer::GlobalTimer(const sc_core::sc_module_name& name, Clock clock, unsigned cpus)
    : sc_module(name),
      clock_(clock),
      table_(window_size, registers(),
             {.before_access = [this] { catch_up(); }, .after_write = [this] { update(); }}) {
    for (unsigned cpu = 0; cpu < cpus; ++cpu) {
        banks_.emplace_back(table_, cpu);
    }
    SC_HAS_PROCESS(GlobalTimer);
    SC_METHOD(update);
    sensitive << alarm_.event();
    dont_initialize();
}

std::vector<Register> GlobalTimer::registers() {
    // clang-format off
    return {
        {.name = "COUNTER", .offset = COUNTER, .count = 2,
         .read = [this](Request request) { return half(request).of(count_); },
         .write = [this](Request request) { write_half(count_, request); }},
        {.name = "CONTROL", .offset = CONTROL,
         .read = [this](Request request) { return control_ | bank(request).control; },
         .write = [this](Request request) { write_control(request); }},
        {.name = "INTERRUPT_STATUS", .offset = INTERRUPT_STATUS, .writable = INTERRUPT_STATUS_EVENT,
         .read = [this](Request request) { return bank(request).event ? INTERRUPT_STATUS_EVENT : 0; },
         .write = [this](Request request) { bank(request).event &= request.value == 0; }},
        {.name = "COMPARATOR", .offset = COMPARATOR, .count = 2,
         .read = [this](Request request) { return half(request).of(bank(request).comparator); },
         .write = [this](Request request) { write_half(bank(request).comparator, request); }},
        {.name = "AUTO_INCREMENT", .offset = AUTO_INCREMENT,
         .read = [this](Request request) { return bank(request).increment; },
         .write = [this](Request request) {
             bank(request).increment = request.merged_into(bank(request).increment);
         }},
    };
    // clang-format on
}

void GlobalTimer::write_control(const RegisterAccess& access) {
    const u32 value = access.merged_into(control_ | bank(access).control);
    if ((value & shared_bits) != control_) {
        count_tick_ = clock_.tick_at(systemc_now());
    }
    control_ = value & shared_bits;
    bank(access).control = value & banked_bits;
}

u64 GlobalTimer::ticks_per_step() const {
    return CONTROL_PRESCALER.of(control_) + 1;
}

Picoseconds GlobalTimer::time_of(u64 count) const {
    const u128 tick = count_tick_ + u128{count - count_} * ticks_per_step();
    return tick > never ? never : clock_.time_of(static_cast<u64>(tick));
}

void GlobalTimer::catch_up() {
    if ((control_ & CONTROL_ENABLE) == 0) {
        return;
    }
    const u64 steps = (clock_.tick_at(systemc_now()) - count_tick_) / ticks_per_step();
    count_ += steps;
    count_tick_ += steps * ticks_per_step();
    for (Bank& each : banks_) {
        each.compare_with(count_);
    }
}

void GlobalTimer::update() {
    catch_up();
    Picoseconds next_rise = never;
    for (Bank& each : banks_) {
        const bool may_interrupt = each.has(CONTROL_IRQ_ENABLE);
        each.irq.drive(may_interrupt && each.event);
        if (may_interrupt && !each.event && each.has(CONTROL_COMP_ENABLE) &&
            (control_ & CONTROL_ENABLE) != 0) {
            next_rise = std::min(next_rise, time_of(each.comparator));
        }
    }
    alarm_.set(next_rise);
}

}  // namespace pmusim
