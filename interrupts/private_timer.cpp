#include "interrupts/private_timer.hpp"

#include "base/error.hpp"
#include "interrupts/private_timer_registers.hpp"

namespace pmusim {
namespace {

using namespace private_timer;
using Request = const RegisterAccess&;

constexpr u32 control_bits =
    CONTROL_ENABLE | CONTROL_AUTO_RELOAD | CONTROL_IRQ_ENABLE | CONTROL_PRESCALER.mask();

}  // namespace

PrivateTimer::PrivateTimer(const sc_core::sc_module_name& name, const PrivateTimerSettings& settings)
    : sc_module(name),
      clock_(settings.hz),
      table_(window_size, registers(),
             {.before_access = [this] { catch_up(); }, .after_write = [this] { update_irq(); }}) {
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
        {.name = "LOAD", .offset = LOAD, .storage = &load_, .write = [this](Request) { set_count(load_); }},
        {.name = "COUNTER", .offset = COUNTER, .storage = &count_,
         .write = [this](Request) { set_count(count_); }},
        {.name = "CONTROL", .offset = CONTROL, .writable = control_bits,
         .read = [this](Request) { return control_; },
         .write = [this](Request request) { set_control(request.merged_into(control_)); }},
        {.name = "INTERRUPT_STATUS", .offset = INTERRUPT_STATUS, .writable = INTERRUPT_STATUS_EVENT,
         .read = [this](Request) { return event_ ? INTERRUPT_STATUS_EVENT : 0; },
         .write = [this](Request request) { event_ = event_ && request.value == 0; }},
    };
    // clang-format on
}

bool PrivateTimer::reloads() const {
    return has(CONTROL_AUTO_RELOAD) && load_ != 0;
}

u64 PrivateTimer::ticks_per_step() const {
    return CONTROL_PRESCALER.of(control_) + 1;
}

void PrivateTimer::catch_up() {
    if (!has(CONTROL_ENABLE)) {
        return;
    }
    u64 steps = (clock_.tick_at(systemc_now()) - count_tick_) / ticks_per_step();
    count_tick_ += steps * ticks_per_step();
    if (steps < count_) {
        count_ -= steps;
        return;
    }
    event_ = event_ || count_ != 0;
    steps -= count_;
    count_ = 0;
    if (reloads()) {
        const u64 period = u64{load_} + 1;
        event_ = event_ || steps >= period;
        count_ = (period - steps % period) % period;
    }
}

// The prescaler starts afresh.
void PrivateTimer::set_count(u32 count) {
    count_ = count;
    count_tick_ = clock_.tick_at(systemc_now());
}

void PrivateTimer::set_control(u32 control) {
    if (((control ^ control_) & (CONTROL_ENABLE | CONTROL_PRESCALER.mask())) != 0) {
        set_count(count_);
    }
    control_ = control;
}

Picoseconds PrivateTimer::next_event() const {
    if (!has(CONTROL_ENABLE) || (count_ == 0 && !reloads())) {
        return never;
    }
    const u64 steps = count_ != 0 ? count_ : u64{load_} + 1;
    return clock_.time_of(count_tick_ + steps * ticks_per_step());
}

// Only an event that raises the line needs an alarm. The next access works out any other.
void PrivateTimer::update_irq() {
    irq_.drive(event_ && has(CONTROL_IRQ_ENABLE));
    alarm_.set(!event_ && has(CONTROL_IRQ_ENABLE) ? next_event() : never);
}

void PrivateTimer::expire() {
    catch_up();
    update_irq();
}

}  // namespace pmusim
