#pragma once

#include "interrupts/mailbox_registers.hpp"
#include "interrupts/mips_cp0_registers.hpp"
#include "kernel/common/platform.hpp"
#include "kernel/drivers/timer_driver.hpp"
#include "kernel/irq/interrupt_controller.hpp"

namespace pmusim {

/// Lines are those of Cause.IP. Each exception serves the highest, however long a lower one has waited.
class Cp0LinesDriver final : public InterruptController {
public:
    explicit Cp0LinesDriver(const std::optional<Platform::Device>& mailbox) : mailbox_(mailbox) {}

    void start(Processor& cpu) override { cpu.write_system_register(mips_cp0::Status, mips_cp0::Status_IE); }
    bool is_private(u32 /*line*/) const override { return true; }

    void enable(Processor& cpu, u32 line) override {
        cpu.write_system_register(mips_cp0::Status, cpu.read_system_register(mips_cp0::Status) | mask(line));
    }

    void disable(Processor& cpu, u32 line) override {
        cpu.write_system_register(mips_cp0::Status, cpu.read_system_register(mips_cp0::Status) & ~mask(line));
    }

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

    // A line drops when its device is served; CP0 needs no word of it.
    void finish(Processor& /*cpu*/, const Claim& /*claim*/) override {}
    bool claims_until_none() const override { return false; }

    std::optional<u32> kick_line() const override {
        return mailbox_ ? std::optional(mailbox_->interrupt) : std::nullopt;
    }

    void kick(Processor& cpu, unsigned target) override {
        if (mailbox_) {
            cpu.write_device(mailbox_->address + mailbox::MBOX_SET(target), reschedule_message);
        }
    }

private:
    static constexpr u32 reschedule_message = bit(0);

    static u64 mask(u32 line) { return mips_cp0::Status_IM.with(bit(line)); }

    std::optional<Platform::Device> mailbox_;
};

/// Count and Compare.
class Cp0TimerDriver final : public TimerDriver {
public:
    using TimerDriver::TimerDriver;

    void start(Processor& cpu) override { disarm(cpu); }

    // Only equality interrupts, so a value that Count passed while it was being written must be set again.
    void arm(Processor& cpu, Nanoseconds delay) override {
        constexpr u64 fewest_ticks = 48;
        constexpr u64 most_ticks = bit(30);
        u64 ticks = ticks_in(delay, fewest_ticks, most_ticks);
        while (true) {
            const u64 compare = cpu.read_system_register(mips_cp0::Count) + ticks;
            cpu.write_system_register(mips_cp0::Compare, compare);
            if (static_cast<i32>(compare - cpu.read_system_register(mips_cp0::Count)) > 0) {
                return;
            }
            ticks *= 2;
        }
    }

    // The timer cannot be stopped, only put off by a whole turn of Count.
    void disarm(Processor& cpu) override {
        cpu.write_system_register(mips_cp0::Compare, cpu.read_system_register(mips_cp0::Count));
    }

    bool acknowledge(Processor& cpu) override {
        if ((cpu.read_system_register(mips_cp0::Cause) & mips_cp0::Cause_TI) == 0) {
            return false;
        }
        disarm(cpu);
        return true;
    }
};

}  // namespace pmusim
