#pragma once

#include <array>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "devices/timers/down_counter.hpp"

namespace pmusim {

/// Models ARM's SP804. It has two timers that count down, which share one clock and one interrupt line.
class DualTimer final : public sc_core::sc_module {
public:
    DualTimer(const sc_core::sc_module_name& name, Clock clock);

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }

private:
    struct Timer {
        DownCounter counter;
        u32 load = 0;
        u32 control = 0;

        bool has(u32 control_bit) const { return (control & control_bit) != 0; }
        bool interrupts() const;
        void apply_control();
    };

    std::vector<Register> registers();
    void catch_up();
    void update();
    void expire();

    std::array<Timer, 2> timers_;
    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    Alarm alarm_;
};

}  // namespace pmusim
