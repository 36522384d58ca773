#pragma once

#include "kernel/common/platform.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// Models Linux's drivers/irqchip/irq-gic.c. The lines are the GIC's interrupt IDs.
class GicDriver final : public InterruptController {
public:
    explicit GicDriver(const Platform::Gic& addresses) : addresses_(addresses) {}

    /// Models Linux's `gic_dist_init` and `gic_cpu_init`.
    void start(Processor& cpu) override;
    bool is_private(u32 line) const override;
    /// Sets the line's priority and target, and then models Linux's `gic_unmask_irq`.
    void enable(Processor& cpu, u32 line) override;
    /// Models Linux's `gic_mask_irq`.
    void disable(Processor& cpu, u32 line) override;
    /// Models the read of GICC_IAR in Linux's `gic_handle_irq`.
    std::optional<Claim> claim(Processor& cpu) override;
    /// Models Linux's `gic_eoi_irq`.
    void finish(Processor& cpu, const Claim& claim) override;
    /// Models Linux's `gic_irq_nmi_setup`, which only the GICv3 driver has.
    void make_nmi(Processor& cpu, u32 line) override;
    /// Models Linux's `gic_pmr_mask_irqs` and its undoing, which Linux has only for a GICv3.
    void mask_all_but_nmi(Processor& cpu, bool masked) override;
    /// Models Linux's `gic_set_affinity`.
    void set_affinity(Processor& cpu, u32 line, unsigned target) override;
    std::optional<u32> ipi_line() const override { return reschedule_sgi; }
    /// Models Linux's `gic_ipi_send_mask`.
    void send_ipi(Processor& cpu, unsigned target) override;

private:
    static constexpr u32 reschedule_sgi = 2;

    /// Writes the line's field in an array of distributor registers that holds `width` bits for each
    /// interrupt.
    void set_field(Processor& cpu, u32 array, u32 line, unsigned width, u32 value) const;

    Platform::Gic addresses_;
};

}  // namespace pmusim
