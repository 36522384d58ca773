#pragma once

#include "interrupts/mailbox_registers.hpp"
#include "interrupts/mips_cp0_registers.hpp"
#include "kernel/common/platform.hpp"
#include "kernel/drivers/timer_driver.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// Models Linux's drivers/irqchip/irq-mips-cpu.c. The lines are the bits of Cause.IP. Each exception handles
/// the highest pending line, however long a lower one has waited.
class Cp0LinesDriver final : public InterruptController {
public:
    explicit Cp0LinesDriver(const std::optional<Platform::Device>& mailbox) : mailbox_(mailbox) {}

    void start(Processor& cpu) override { cpu.write_system_register(mips_cp0::Status, mips_cp0::Status_IE); }
    bool is_private(u32 /*line*/) const override { return true; }

    /// Models Linux's `unmask_mips_irq`.
    void enable(Processor& cpu, u32 line) override {
        cpu.write_system_register(mips_cp0::Status, cpu.read_system_register(mips_cp0::Status) | mask(line));
    }

    /// Models Linux's `mask_mips_irq`.
    void disable(Processor& cpu, u32 line) override {
        cpu.write_system_register(mips_cp0::Status, cpu.read_system_register(mips_cp0::Status) & ~mask(line));
    }

    /// Models Linux's `plat_irq_dispatch`, and the clearing of the mailbox in Octeon's `mailbox_interrupt`.
    std::optional<Claim> claim(Processor& cpu) override {
        const u64 raised = mips_cp0::Cause_IP.of(cpu.read_system_register(mips_cp0::Cause));
        const u64 pending = raised & mips_cp0::Status_IM.of(cpu.read_system_register(mips_cp0::Status));
        if (pending == 0) {
            return std::nullopt;
        }
        const auto line = static_cast<u32>(std::bit_width(pending) - 1);
        if (mailbox_ && line == mailbox_->interrupt) {
            cpu.write_device(mailbox_->address + mailbox::MBOX_CLR(cpu.index()), reschedule_message);
        }
        return Claim{line};
    }

    // A line drops when its device has been served, so CP0 needs no end of interrupt.
    void finish(Processor& /*cpu*/, const Claim& /*claim*/) override {}
    bool claims_until_none() const override { return false; }

    std::optional<u32> ipi_line() const override {
        return mailbox_ ? std::optional(mailbox_->interrupt) : std::nullopt;
    }

    /// Models Linux's `octeon_send_ipi_single`.
    void send_ipi(Processor& cpu, unsigned target) override {
        if (mailbox_) {
            cpu.write_device(mailbox_->address + mailbox::MBOX_SET(target), reschedule_message);
        }
    }

private:
    static constexpr u32 reschedule_message = bit(0);

    static u64 mask(u32 line) { return mips_cp0::Status_IM.with(bit(line)); }

    std::optional<Platform::Device> mailbox_;
};

/// Drives the timer of CP0 Count and Compare. Models Linux's arch/mips/kernel/cevt-r4k.c.
class Cp0TimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    void start(Processor& cpu) override { disarm(cpu); }

    /// The timer interrupts only when Count equals Compare, so a value that Count passed during the write
    /// must be set again. Models Linux's `mips_next_event`, with the retries of
    /// `clockevents_program_min_delta`.
    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 min_ticks = 48;
        constexpr u64 max_ticks = bit(30);
        u64 ticks = ticks_in(delay, min_ticks, max_ticks);
        while (true) {
            const u64 compare = cpu.read_system_register(mips_cp0::Count) + ticks;
            cpu.write_system_register(mips_cp0::Compare, compare);
            if (static_cast<i32>(compare - cpu.read_system_register(mips_cp0::Count)) > 0) {
                return;
            }
            ticks *= 2;
        }
    }

    /// The timer cannot be stopped, so this puts it off until Count has wrapped. Linux has no counterpart.
    void disarm(Processor& cpu) override {
        cpu.write_system_register(mips_cp0::Compare, cpu.read_system_register(mips_cp0::Count));
    }

    /// Models Linux's `c0_compare_interrupt`.
    bool acknowledge(Processor& cpu) override {
        if ((cpu.read_system_register(mips_cp0::Cause) & mips_cp0::Cause_TI) == 0) {
            return false;
        }
        disarm(cpu);
        return true;
    }
};

}  // namespace pmusim
