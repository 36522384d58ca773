#pragma once

#include <optional>

#include "cores/processor.hpp"

namespace pmusim {

/// This is the interface of an interrupt controller's driver. Each call runs on `cpu`, and concerns that CPU.
/// Models Linux's `irq_chip`, with the controller's entry handler.
class InterruptController {
public:
    struct Claim {
        u32 line = 0;
        /// finish() writes this value back to the controller.
        u32 token = 0;
    };

    virtual ~InterruptController() = default;

    /// Initializes the controller for this CPU.
    virtual void start(Processor& cpu) = 0;
    /// Returns whether each CPU has its own copy of the line.
    virtual bool is_private(u32 line) const = 0;
    /// Unmasks a line and routes it to this CPU. Models `irq_chip::irq_unmask`.
    virtual void enable(Processor& cpu, u32 line) = 0;
    /// Masks a line. Models `irq_chip::irq_mask`.
    virtual void disable(Processor& cpu, u32 line) = 0;
    /// Acknowledges and returns the pending interrupt of the highest priority, if there is one.
    virtual std::optional<Claim> claim(Processor& cpu) = 0;
    /// Signals the end of the interrupt. Models `irq_chip::irq_eoi`.
    virtual void finish(Processor& cpu, const Claim& claim) = 0;
    /// Returns whether one exception handles every pending interrupt. If not, it handles one and returns.
    virtual bool claims_until_none() const { return true; }

    // Only a controller with priorities implements the next two functions.
    /// Gives an enabled line a higher priority than all others. Models `irq_chip::irq_nmi_setup`.
    virtual void make_nmi(Processor& /*cpu*/, u32 /*line*/) {}
    /// Raises or lowers the priority mask, as arm64 Linux does to mask interrupts when it has pseudo-NMIs.
    virtual void mask_all_but_nmi(Processor& /*cpu*/, bool /*masked*/) {}

    // A controller for a single CPU needs none of the remaining functions.
    /// Routes a line that is not private to `target`. Models `irq_chip::irq_set_affinity`.
    virtual void set_affinity(Processor& /*cpu*/, u32 /*line*/, unsigned /*target*/) {}
    /// Returns the line on which an inter-processor interrupt (IPI) arrives.
    virtual std::optional<u32> ipi_line() const { return std::nullopt; }
    /// Interrupts `target`. Models `irq_chip::ipi_send_mask`.
    virtual void send_ipi(Processor& /*cpu*/, unsigned /*target*/) {}
};

}  // namespace pmusim
