#pragma once

#include "kernel/common/kernel_symbol.hpp"
#include "kernel/irq/interrupt_table.hpp"
#include "kernel/time/sched_clock.hpp"
#include "kernel/time/tick.hpp"
#include "kernel/time/timer_queues.hpp"

namespace pmusim {

/// The parts of the kernel that every CPU uses.
struct SharedKernelState {
    const KernelSettings& settings;
    const std::vector<KernelSymbol>& symbols;
    ClockSource& clock;
    SchedClock& sched_clock;
    TimerQueues& timers;
    InterruptTable& interrupts;
    /// Called before each interrupt is claimed. It does not return if the run is to end.
    std::function<void(CpuServices&)> check_for_stop;
};

/// Runs kernel code on one CPU: spends routines, and takes interrupts wherever they are not masked.
class KernelCpu final : public CpuServices {
public:
    KernelCpu(Processor& processor, const SharedKernelState& commons, Tick tick, Random cost_variation)
        : processor_(processor), commons_(commons), tick_(std::move(tick)), cost_variation_(cost_variation) {}

    void enter_from_user();
    void leave_for_user();
    /// Spares the host the trap of each instruction that is emulated from now on.
    void delegate_emulation();
    /// One interrupt exception, from entry to exit.
    void handle_interrupts();
    /// The tick leaves work to be done, with interrupts open, when its interrupt ends.
    void raise_softirq() { softirq_raised_ = true; }

    Processor& processor() override { return processor_; }
    Interrupted interrupted() const override { return interrupted_; }
    void run(Routine routine, u64 times = 1) override;
    Nanoseconds clock() override { return commons_.clock.read(processor_); }
    Nanoseconds perf_clock() override { return commons_.sched_clock.read(processor_); }
    TimerId start_timer(Nanoseconds deadline, TimerCallback callback) override;
    void cancel_timer(TimerId timer) override { commons_.timers.cancel(timer); }
    void kick(unsigned cpu) override { commons_.interrupts.kick(*this, cpu); }
    void idle() override;
    void leave_idle() override { tick_.start(*this); }

private:
    /// Returns the cycles of the routine's next run.
    u64 draw_cycles(Routine routine, const RoutineSettings& settings);
    /// Takes the interrupts that come in the work's first `open_cycles`, and stops at one that comes later.
    void spend_open(Routine routine, KernelWork& work, u64 open_cycles);
    /// Finishes the work, with no interrupt but an NMI.
    void spend_masked(Routine routine, KernelWork& work);
    void poll_for_interrupt();
    void interrupt_kernel_code(u64 pc);

    Processor& processor_;
    const SharedKernelState& commons_;
    Tick tick_;
    Random cost_variation_;
    Interrupted interrupted_;
    bool in_handler_ = false;
    /// Masked code is letting NMIs in.
    bool only_nmi_ = false;
    bool softirq_raised_ = false;
    bool in_softirq_ = false;
    bool has_delegated_emulation_ = false;
    std::array<bool, routine_names.size()> has_run_{};
};

}  // namespace pmusim
