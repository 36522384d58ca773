#pragma once

#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "devices/timers/down_counter.hpp"

namespace pmusim {

struct PrivateTimerSettings {
    /// This is the rate of the peripheral clock, PERIPHCLK.
    u64 hz = 0;
};

/// Models the Cortex-A9's private timer. It counts down and flags its event on reaching zero; with
/// auto-reload, the next step takes it back to the load value. Its line is high while the event is flagged
/// and the interrupt is enabled.
class PrivateTimer final : public sc_core::sc_module {
public:
    PrivateTimer(const sc_core::sc_module_name& name, const PrivateTimerSettings& settings);

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }

private:
    std::vector<Register> registers();
    bool has(u32 control_bit) const { return (control_ & control_bit) != 0; }
    void update();
    void expire();

    DownCounter counter_;
    u32 load_ = 0;
    u32 control_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    Alarm alarm_;
};

}  // namespace pmusim
