#include "kernel/kernel_cpu.hpp"

#include <utility>

#include "kernel/kernel_text.hpp"

namespace pmusim {

void KernelCpu::enter_from_user() {
    interrupted_ = {processor_.registers().location.pc, Level::user};
    processor_.count(Event::exceptions);
}

void KernelCpu::leave_for_user() {
    processor_.count(Event::exception_returns);
}

void KernelCpu::run(Routine routine, u64 times) {
    const auto index = static_cast<std::size_t>(routine);
    const RoutineSettings& settings = commons_.settings.routines[index];
    for (u64 round = 0; round < times; ++round) {
        KernelWork work{settings.cost};
        processor_.spend(work, settings.interruptible && !in_handler_);
        while (!work.finished()) {
            interrupt_kernel_code(address_in(commons_.symbols[index], work));
            processor_.spend(work, true);
        }
    }
}

void KernelCpu::interrupt_kernel_code(u64 pc) {
    const Interrupted outer = std::exchange(interrupted_, {pc, Level::kernel});
    processor_.count(Event::exceptions);
    handle_interrupts();
    processor_.count(Event::exception_returns);
    interrupted_ = outer;
}

void KernelCpu::handle_interrupts() {
    in_handler_ = true;
    processor_.count(Event::interrupts);
    commons_.check_for_stop(*this);
    run(Routine::irq_entry);
    while (commons_.interrupts.handle_next(*this)) {
        commons_.check_for_stop(*this);
    }
    run(Routine::irq_exit);
    in_handler_ = false;

    if (softirq_raised_ && !in_softirq_) {
        softirq_raised_ = false;
        in_softirq_ = true;
        run(Routine::softirq);
        in_softirq_ = false;
    }
}

TimerId KernelCpu::start_timer(Nanoseconds deadline, TimerCallback callback) {
    return commons_.timers.start(*this, deadline, std::move(callback));
}

void KernelCpu::idle() {
    if (tick_.stop(*this)) {
        commons_.timers.reprogram(*this);
    }
    run(Routine::idle);
    processor_.wait_for_interrupt();
    commons_.sched_clock.update_jiffies(processor_);
    interrupt_kernel_code(commons_.symbols[static_cast<std::size_t>(Routine::idle)].address);
    tick_.start(*this);
}

}  // namespace pmusim
