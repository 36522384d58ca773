#pragma once

#include "interrupts/omap_intc_registers.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// Models Linux's drivers/irqchip/irq-omap-intc.c. The controller serves one CPU, so it has no affinity and
/// no IPIs.
class OmapIntcDriver final : public InterruptController {
public:
    explicit OmapIntcDriver(u64 address) : address_(address) {}

    /// Turns the priority threshold off, which the reset in Linux's `omap_irq_soft_reset` also does.
    void start(Processor& cpu) override {
        cpu.write_device(address_ + omap_intc::THRESHOLD, omap_intc::THRESHOLD_DISABLED);
    }

    bool is_private(u32 /*line*/) const override { return false; }
    /// Models Linux's `irq_gc_unmask_enable_reg`.
    void enable(Processor& cpu, u32 line) override { write_bit(cpu, omap_intc::MIR_CLEAR, line); }
    /// Models Linux's `irq_gc_mask_disable_reg`.
    void disable(Processor& cpu, u32 line) override { write_bit(cpu, omap_intc::MIR_SET, line); }

    /// Models Linux's `omap_intc_handle_irq`.
    std::optional<Claim> claim(Processor& cpu) override {
        const u32 active = cpu.read_device(address_ + omap_intc::SIR_IRQ);
        if (omap_intc::SIR_IRQ_SPURIOUSIRQFLAG.of(active) != 0) {
            // The controller may be holding a line that has since dropped.
            finish(cpu, {});
            return std::nullopt;
        }
        return Claim{static_cast<u32>(omap_intc::SIR_IRQ_ACTIVEIRQ.of(active))};
    }

    /// Models Linux's `omap_ack_irq`.
    void finish(Processor& cpu, const Claim& /*claim*/) override {
        cpu.write_device(address_ + omap_intc::CONTROL, omap_intc::CONTROL_NEWIRQAGR);
    }

private:
    void write_bit(Processor& cpu, u32 first_banks_register, u32 line) const {
        cpu.write_device(
            address_ + omap_intc::in_bank(first_banks_register, line / omap_intc::lines_per_bank),
            bit(line % omap_intc::lines_per_bank));
    }

    u64 address_;
};

}  // namespace pmusim
