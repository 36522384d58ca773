#include "devices/timers/generic_timer.hpp"

#include "devices/timers/generic_timer_registers.hpp"

namespace pmusim {

using namespace generic_timer;

GenericTimer::GenericTimer(const sc_core::sc_module_name& name, Clock clock)
    : sc_module(name),
      clock_(clock),
      declared_hz_(clock.hz()),
      table_(registers(), [this] { update_irqs(); }) {
    SC_HAS_PROCESS(GenericTimer);
    SC_METHOD(update_irqs);
    sensitive << alarm_.event();
    dont_initialize();
}

std::vector<SystemRegisterTable::Row> GenericTimer::registers() {
    constexpr u32 either_count = CNTKCTL_EL0PCTEN | CNTKCTL_EL0VCTEN;
    const auto opened_by = [this](u32 enables) {
        return [this, enables] { return (kernel_control_ & enables) != 0; };
    };
    // clang-format off
    std::vector<SystemRegisterTable::Row> rows = {
        {.id = CNTFRQ_EL0, .read = [this] { return declared_hz_; },
         .write = [this](u64 value) { declared_hz_ = value; }, .open_to_user = opened_by(either_count)},
        {.id = CNTPCT_EL0, .read = [this] { return count(); }, .open_to_user = opened_by(CNTKCTL_EL0PCTEN)},
        {.id = CNTVCT_EL0, .read = [this] { return count(); }, .open_to_user = opened_by(CNTKCTL_EL0VCTEN)},
        {.id = CNTKCTL_EL1, .read = [this] { return kernel_control_; },
         .write = [this](u64 value) { kernel_control_ = value & CNTKCTL_BITS; }},
    };
    const auto add_timer = [&](Timer& timer, SystemRegister tval, SystemRegister ctl, SystemRegister cval,
                               u32 user_enable) {
        rows.insert(rows.end(), {
            {.id = tval, .read = [this, &timer] { return (timer.compare - count()) & low_mask(tval_bits); },
             .write = [this, &timer](u64 value) { timer.compare = count() + sign_extend(value, tval_bits); },
             .open_to_user = opened_by(user_enable), .user_writes = true},
            {.id = ctl, .read = [this, &timer] { return timer.control | (is_due(timer) ? CTL_ISTATUS : 0); },
             .write = [&timer](u64 value) { timer.control = value & (CTL_ENABLE | CTL_IMASK); },
             .open_to_user = opened_by(user_enable), .user_writes = true},
            {.id = cval, .read = [&timer] { return timer.compare; },
             .write = [&timer](u64 value) { timer.compare = value; },
             .open_to_user = opened_by(user_enable), .user_writes = true},
        });
    };
    // clang-format on
    add_timer(physical_, CNTP_TVAL_EL0, CNTP_CTL_EL0, CNTP_CVAL_EL0, CNTKCTL_EL0PTEN);
    add_timer(virtual_, CNTV_TVAL_EL0, CNTV_CTL_EL0, CNTV_CVAL_EL0, CNTKCTL_EL0VTEN);
    return rows;
}

bool GenericTimer::is_due(const Timer& timer) const {
    return (timer.control & CTL_ENABLE) != 0 && count() >= timer.compare;
}

void GenericTimer::update_irqs() {
    Picoseconds next_rise = never;
    for (Timer* timer : {&physical_, &virtual_}) {
        const bool may_interrupt = timer->control == CTL_ENABLE;
        timer->irq.drive(may_interrupt && is_due(*timer));
        if (may_interrupt && !is_due(*timer)) {
            next_rise = std::min(next_rise, clock_.time_of(timer->compare));
        }
    }
    if (next_rise != alarm_time_) {
        alarm_time_ = next_rise;
        alarm_.set(next_rise);
    }
}

}  // namespace pmusim
