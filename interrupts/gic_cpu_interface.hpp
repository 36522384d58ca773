#pragma once

#include <functional>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "interrupts/gic_distributor.hpp"

namespace pmusim {

/// Models one CPU interface of a GIC. It masks interrupts by priority, drives the CPU's IRQ line, and lets
/// the CPU acknowledge and end interrupts.
class GicCpuInterface final : public sc_core::sc_module {
public:
    /// The interface calls `on_change` after each access that may change what is signalled to any CPU.
    GicCpuInterface(const sc_core::sc_module_name& name, const GicSettings& settings, unsigned cpu,
                    GicDistributor& distributor, const std::function<void()>& on_change);

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    void update_irq();

private:
    std::vector<Register> registers();
    u32 lowest_binary_point() const;
    u8 group_priority(u8 priority) const;
    u8 running_priority() const;
    /// Returns the interrupt that passes the priority mask and may preempt, if there is one.
    PendingInterrupt signalled() const;
    u32 acknowledge();
    void end_interrupt(unsigned id);
    void drive_irq();

    GicSettings settings_;
    unsigned cpu_;
    GicDistributor& distributor_;
    std::function<void()> on_change_;

    u32 control_ = 0;
    u32 priority_mask_ = 0;
    u32 binary_point_ = 0;
    /// This stack has the group priority of each interrupt that has been acknowledged and not yet ended.
    std::vector<u8> active_priorities_;
    /// The IRQ line follows this, but rises only after the GIC's latency.
    bool requesting_ = false;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    Alarm latency_alarm_;
};

}  // namespace pmusim
