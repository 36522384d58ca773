#pragma once

#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "devices/timers/prescaler.hpp"

namespace pmusim {

/// Models the OMAP3's general-purpose timer, without its capture and PWM pins. It counts up, and at an
/// overflow it reloads or else stops at zero. Writes take effect at once, so TWPS never shows one as pending.
class OmapGpTimer final : public sc_core::sc_module {
public:
    OmapGpTimer(const sc_core::sc_module_name& name, Clock clock);

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }

private:
    std::vector<Register> registers();
    bool has(u32 control_bit) const { return (control_ & control_bit) != 0; }
    u64 steps_to_overflow() const;
    /// Returns `never` if comparing is disabled or the count will not reach TMAR.
    u64 steps_to_match() const;

    void catch_up();
    void set_count(u32 count);
    void set_control(u32 control);
    void update_irq();
    void expire();

    Prescaler prescaler_;
    u32 status_ = 0;
    u32 enabled_ = 0;
    u32 control_ = 0;
    u32 load_ = 0;
    u32 match_ = 0;
    u32 count_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    Alarm alarm_;
};

}  // namespace pmusim
