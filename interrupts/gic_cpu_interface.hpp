#pragma once

#include <functional>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "interrupts/gic_distributor.hpp"

namespace pmusim {

/// One CPU's side of a GIC: it masks by priority, drives the CPU's line and takes acknowledges.
class GicCpuInterface final : public sc_core::sc_module {
public:
    /// Calls `on_change` after an access that may change what any CPU is sent.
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
    std::optional<PendingInterrupt> signalled() const;
    u32 acknowledge();
    void end_interrupt(unsigned id);
    void latency_passed();

    GicSettings settings_;
    unsigned cpu_;
    GicDistributor& distributor_;
    std::function<void()> on_change_;

    u32 control_ = 0;
    u32 priority_mask_ = 0;
    u32 binary_point_ = 0;
    /// The group priorities of the interrupts in service, innermost last.
    std::vector<u8> in_service_;
    bool requesting_ = false;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    Alarm rise_;
};

}  // namespace pmusim
