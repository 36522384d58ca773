#pragma once

#include <deque>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "devices/timers/prescaler.hpp"

namespace pmusim {

/// Models the Cortex-A9's global timer, which has one 64-bit count and a comparator for each CPU. As in r2p0
/// and later, a comparator flags its event when the count is at or above it.
class GlobalTimer final : public sc_core::sc_module {
public:
    GlobalTimer(const sc_core::sc_module_name& name, Clock clock, unsigned cpus);

    RegisterSocket& socket(unsigned cpu) { return banks_.at(cpu).socket; }
    sc_core::sc_out<bool>& irq(unsigned cpu) { return banks_.at(cpu).irq.port(); }

private:
    struct Bank {
        Bank(RegisterTable& table, unsigned cpu);
        bool has(u32 control_bit) const { return (control & control_bit) != 0; }
        void compare_with(u64 count);

        RegisterSocket socket;
        OutputLine irq;
        u32 control = 0;
        u64 comparator = 0;
        u32 increment = 0;
        bool event = false;
    };

    std::vector<Register> registers();
    Bank& bank(const RegisterAccess& access) { return banks_[access.initiator]; }
    void write_control(const RegisterAccess& access);
    void catch_up();
    void update();

    Prescaler prescaler_;
    /// This holds the bits of CONTROL that the CPUs share. Each Bank holds the others.
    u32 control_ = 0;
    u64 count_ = 0;
    RegisterTable table_;
    std::deque<Bank> banks_;
    Alarm alarm_;
};

}  // namespace pmusim
