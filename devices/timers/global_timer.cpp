#include "devices/timers/global_timer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "devices/timers/global_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace global_timer;

constexpr u32 shared_bits = CONTROL_ENABLE | CONTROL_PRESCALER.mask();
constexpr u32 banked_bits = CONTROL_COMP_ENABLE | CONTROL_IRQ_ENABLE | CONTROL_AUTO_INCREMENT;

/// Returns the half of a 64-bit register that the access reaches.
Field half(const RegisterAccess& access) {
    return access.index == 0 ? Field{31, 0} : Field{63, 32};
}

void write_half(u64& value, const RegisterAccess& access) {
    const Field field = half(access);
    value = (value & ~field.mask()) | field.with(access.merged_into(field.of(value)));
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
      prescaler_(clock),
      table_({Subsystem::bus, basename()}, window_size, registers(),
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
         .read = [this](const auto& access) { return half(access).of(count_); },
         .write = [this](const auto& access) { write_half(count_, access); }},
        {.name = "CONTROL", .offset = CONTROL,
         .read = [this](const auto& access) { return control_ | bank(access).control; },
         .write = [this](const auto& access) { write_control(access); }},
        {.name = "INTERRUPT_STATUS", .offset = INTERRUPT_STATUS, .writable = INTERRUPT_STATUS_EVENT,
         .read = [this](const auto& access) { return bank(access).event ? INTERRUPT_STATUS_EVENT : 0; },
         .write = [this](const auto& access) { bank(access).event &= access.value == 0; }},
        {.name = "COMPARATOR", .offset = COMPARATOR, .count = 2,
         .read = [this](const auto& access) { return half(access).of(bank(access).comparator); },
         .write = [this](const auto& access) { write_half(bank(access).comparator, access); }},
        {.name = "AUTO_INCREMENT", .offset = AUTO_INCREMENT,
         .read = [this](const auto& access) { return bank(access).increment; },
         .write = [this](const auto& access) {
             bank(access).increment = access.merged_into(bank(access).increment);
         }},
    };
    // clang-format on
}

void GlobalTimer::write_control(const RegisterAccess& access) {
    const u32 value = access.merged_into(control_ | bank(access).control);
    prescaler_.configure((value & CONTROL_ENABLE) != 0, CONTROL_PRESCALER.of(value) + 1);
    control_ = value & shared_bits;
    bank(access).control = value & banked_bits;
}

void GlobalTimer::catch_up() {
    count_ += prescaler_.catch_up(systemc_now());
    if ((control_ & CONTROL_ENABLE) == 0) {
        return;
    }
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
        if (may_interrupt && !each.event && each.has(CONTROL_COMP_ENABLE)) {
            next_rise = std::min(next_rise, prescaler_.time_after(each.comparator - count_));
        }
    }
    alarm_.set(next_rise);
}

}  // namespace pmusim
