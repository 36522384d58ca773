#pragma once

#include "kernel/common/platform.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// Lines are the GIC's interrupt IDs.
class GicDriver final : public InterruptController {
public:
    explicit GicDriver(const Platform::Gic& addresses) : addresses_(addresses) {}

    void start(Processor& cpu) override;
    bool is_private(u32 line) const override;
    void enable(Processor& cpu, u32 line) override;
    void disable(Processor& cpu, u32 line) override;
    std::optional<Claim> claim(Processor& cpu) override;
    void finish(Processor& cpu, const Claim& claim) override;
    void make_nmi(Processor& cpu, u32 line) override;
    void mask_all_but_nmi(Processor& cpu, bool masked) override;
    void aim(Processor& cpu, u32 line, unsigned target) override;
    std::optional<u32> kick_line() const override { return reschedule_sgi; }
    void kick(Processor& cpu, unsigned target) override;

private:
    static constexpr u32 reschedule_sgi = 2;

    /// In an array of registers that holds `width` bits for each interrupt.
    void set_field(Processor& cpu, u32 array, u32 line, unsigned width, u32 value) const;

    Platform::Gic addresses_;
};

}  // namespace pmusim
