#pragma once

#include "base/systemc.hpp"
#include "cores/instruction/registers.hpp"
#include "cores/time_keeper.hpp"

namespace pmusim {

/// An InterruptInput is a core's IRQ pin. It must be constructed as a member of the core's module.
class InterruptInput {
public:
    InterruptInput(TimeKeeper& time, const Registers& registers) : time_(time), registers_(registers) {}

    sc_core::sc_in<bool>& irq() { return irq_; }
    /// From now on the core behaves as if the line were up.
    void force() {
        is_forced_ = true;
        forced_.notify(sc_core::SC_ZERO_TIME);
    }
    const sc_core::sc_event& forced_event() const { return forced_; }

    /// Returns whether the line is up, or forced, at SystemC's time, which may be behind the core's.
    bool is_raised() const { return irq_.read() || is_forced_; }
    /// Synchronises the core, and returns whether the line is then raised.
    bool is_pending() {
        time_.synchronise();
        return is_raised();
    }
    /// Synchronises the core, and returns whether an interrupt is then pending and not masked.
    bool is_pending_and_unmasked() {
        return is_pending() && (registers_.slots[slot::exception_masks] & irq_mask) == 0;
    }

private:
    TimeKeeper& time_;
    const Registers& registers_;
    sc_core::sc_in<bool> irq_{"irq"};
    sc_core::sc_event forced_;
    bool is_forced_ = false;
};

}  // namespace pmusim
