#pragma once

#include <deque>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"

namespace pmusim {

/// The Cortex-A9's global timer: one 64-bit count, and a comparator for each CPU. As from r2p0, a comparator
/// flags its event when the count is at or above it.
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
    u64 ticks_per_step() const;
    Picoseconds time_of(u64 count) const;
    void catch_up();
    void update();

    Clock clock_;
    /// The bits that the CPUs share.
    u32 control_ = 0;
    u64 count_ = 0;
    u64 count_tick_ = 0;  // the clock edge at which the count became `count_`
    RegisterTable table_;
    std::deque<Bank> banks_;
    Alarm alarm_;
};

}  // namespace pmusim
