#include "devices/timers/omap_gp_timer.hpp"

#include <algorithm>

#include "devices/timers/omap_gp_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace omap_gp_timer;

constexpr u32 control_bits = TCLR_ST | TCLR_AR | TCLR_PTV.mask() | TCLR_PRE | TCLR_CE;

}  // namespace

OmapGpTimer::OmapGpTimer(const sc_core::sc_module_name& name, Clock clock)
    : sc_module(name),
      prescaler_(clock),
      table_({Subsystem::bus, basename()}, window_size, registers(),
             {.before_access = [this] { catch_up(); }, .after_write = [this] { update_irq(); }}) {
    SC_HAS_PROCESS(OmapGpTimer);
    SC_METHOD(expire);
    sensitive << alarm_.event();
    dont_initialize();
}

std::vector<Register> OmapGpTimer::registers() {
    // clang-format off
    return {
        {.name = "TISR", .offset = TISR, .read = [this](const auto&) { return status_; },
         .write = [this](const auto& access) { status_ &= ~access.value; }},
        {.name = "TIER", .offset = TIER, .writable = MAT_IT | OVF_IT, .storage = &enabled_},
        {.name = "TCLR", .offset = TCLR, .writable = control_bits,
         .read = [this](const auto&) { return control_; },
         .write = [this](const auto& access) { set_control(access.merged_into(control_)); }},
        {.name = "TCRR", .offset = TCRR, .storage = &count_,
         .write = [this](const auto&) { set_count(count_); }},
        {.name = "TLDR", .offset = TLDR, .storage = &load_},
        {.name = "TTGR", .offset = TTGR, .reset = whole_register,
         .write = [this](const auto&) { set_count(load_); }},
        {.name = "TWPS", .offset = TWPS},
        {.name = "TMAR", .offset = TMAR, .storage = &match_},
    };
    // clang-format on
}

u64 OmapGpTimer::steps_to_overflow() const {
    return count_range - count_;
}

u64 OmapGpTimer::steps_to_match() const {
    if (!has(TCLR_CE)) {
        return never;
    }
    if (match_ > count_) {
        return match_ - count_;
    }
    return has(TCLR_AR) && match_ >= load_ ? steps_to_overflow() + (match_ - load_) : never;
}

void OmapGpTimer::catch_up() {
    const u64 steps = prescaler_.catch_up(systemc_now());
    if (!has(TCLR_ST)) {
        return;
    }
    status_ |= steps >= steps_to_match() ? MAT_IT : 0;
    if (steps < steps_to_overflow()) {
        count_ += steps;
        return;
    }
    status_ |= OVF_IT;
    if (has(TCLR_AR)) {
        count_ = load_ + (steps - steps_to_overflow()) % (count_range - load_);
    } else {
        count_ = 0;
        set_control(control_ & ~TCLR_ST);
    }
}

void OmapGpTimer::set_count(u32 count) {
    count_ = count;
    prescaler_.restart();
}

void OmapGpTimer::set_control(u32 control) {
    control_ = control;
    prescaler_.configure(has(TCLR_ST), has(TCLR_PRE) ? bit(TCLR_PTV.of(control_) + 1) : 1);
}

// Only an event that raises the line needs an alarm. Any other event is noticed at the next access.
void OmapGpTimer::update_irq() {
    const bool raised = (status_ & enabled_) != 0;
    irq_.drive(raised);
    const u64 steps = std::min((enabled_ & OVF_IT) != 0 ? steps_to_overflow() : never,
                               (enabled_ & MAT_IT) != 0 ? steps_to_match() : never);
    alarm_.set(!raised && steps != never ? prescaler_.time_after(steps) : never);
}

void OmapGpTimer::expire() {
    catch_up();
    update_irq();
}

}  // namespace pmusim
