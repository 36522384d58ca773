#include "devices/timers/omap_gp_timer.hpp"

#include <algorithm>

#include "devices/timers/omap_gp_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace omap_gp_timer;
using Request = const RegisterAccess&;

constexpr u32 pace_bits = TCLR_ST | TCLR_PRE | TCLR_PTV.mask();

}  // namespace

OmapGpTimer::OmapGpTimer(const sc_core::sc_module_name& name, Clock clock)
    : sc_module(name),
      clock_(clock),
      table_(window_size, registers(),
             {.before_access = [this] { catch_up(); }, .after_write = [this] { update_irq(); }}) {
    SC_HAS_PROCESS(OmapGpTimer);
    SC_METHOD(expire);
    sensitive << alarm_.event();
    dont_initialize();
}

std::vector<Register> OmapGpTimer::registers() {
    // clang-format off
    return {
        {.name = "TISR", .offset = TISR, .read = [this](Request) { return status_; },
         .write = [this](Request request) { status_ &= ~request.value; }},
        {.name = "TIER", .offset = TIER, .writable = MAT_IT | OVF_IT, .storage = &enabled_},
        {.name = "TCLR", .offset = TCLR, .writable = pace_bits | TCLR_AR | TCLR_CE,
         .read = [this](Request) { return control_; },
         .write = [this](Request request) { set_control(request.merged_into(control_)); }},
        {.name = "TCRR", .offset = TCRR, .storage = &count_, .write = [this](Request) { set_count(count_); }},
        {.name = "TLDR", .offset = TLDR, .storage = &load_},
        {.name = "TTGR", .offset = TTGR, .reset = whole_register,
         .write = [this](Request) { set_count(load_); }},
        {.name = "TWPS", .offset = TWPS},
        {.name = "TMAR", .offset = TMAR, .storage = &match_},
    };
    // clang-format on
}

u64 OmapGpTimer::ticks_per_step() const {
    return has(TCLR_PRE) ? bit(TCLR_PTV.of(control_) + 1) : 1;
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
    if (!has(TCLR_ST)) {
        return;
    }
    const u64 steps = (clock_.tick_at(systemc_now()) - count_tick_) / ticks_per_step();
    count_tick_ += steps * ticks_per_step();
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
        control_ &= ~TCLR_ST;
    }
}

// The prescaler starts afresh.
void OmapGpTimer::set_count(u32 count) {
    count_ = count;
    count_tick_ = clock_.tick_at(systemc_now());
}

void OmapGpTimer::set_control(u32 control) {
    if (((control ^ control_) & pace_bits) != 0) {
        set_count(count_);
    }
    control_ = control;
}

// Only an event that raises the line needs an alarm. The next access works out any other.
void OmapGpTimer::update_irq() {
    const bool raised = (status_ & enabled_) != 0;
    irq_.drive(raised);
    const u64 steps = std::min((enabled_ & OVF_IT) != 0 ? steps_to_overflow() : never,
                               (enabled_ & MAT_IT) != 0 ? steps_to_match() : never);
    const bool will_rise = !raised && has(TCLR_ST) && steps != never;
    alarm_.set(will_rise ? clock_.time_of(count_tick_ + steps * ticks_per_step()) : never);
}

void OmapGpTimer::expire() {
    catch_up();
    update_irq();
}

}  // namespace pmusim
