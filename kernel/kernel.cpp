#include "kernel/kernel.hpp"

#include <fmt/format.h>

#include "kernel/drivers/gic_driver.hpp"
#include "kernel/drivers/pmu_drivers.hpp"
#include "kernel/drivers/private_timer_driver.hpp"
#include "kernel/kernel_text.hpp"

namespace pmusim {

Kernel::Kernel(Setup setup, std::span<Processor* const> processors, PhysicalMemory& memory,
               const Journal& journal)
    : setup_(std::move(setup)),
      journal_(journal),
      symbols_(lay_out_kernel(setup_.settings, setup_.platform.kernel_text)),
      controller_(std::make_unique<GicDriver>(setup_.platform.gic)),
      event_timer_(std::make_unique<PrivateTimerDriver>(setup_.platform.timer)),
      pmu_(make_pmu_driver(setup_.settings.driver, setup_.platform.pmu)),
      clock_(setup_.platform.clock_source),
      timers_(clock_, *event_timer_, processors.size()),
      interrupts_(*controller_, processors.size(), journal),
      perf_(setup_.settings, setup_.measurement, *pmu_, processors.size(), journal),
      processes_(make_process_model(setup_.process, setup_.command, memory, perf_)),
      commons_{setup_.settings, symbols_, clock_, timers_, interrupts_} {
    commons_.check_for_stop = [this](CpuServices& cpu) {
        if (stop_requested_) {
            halt(cpu, false);
        }
    };
    for (Processor* processor : processors) {
        entries_.emplace_back(*this, *processor);
    }
}

void Kernel::start_devices(CpuServices& cpu) {
    // CPUs come up one after the other, as they share registers that they read, change and write back.
    const unsigned index = cpu.processor().index();
    while (started_cpus_ != index) {
        cpu.run(Routine::idle);
        cpu.processor().interrupt_pending();
    }
    controller_->start(cpu.processor());
    pmu_->start_cpu(cpu);
    interrupts_.request(cpu, {controller_->kick_line(), "reschedule", [](CpuServices&) {}});
    interrupts_.request(cpu, {event_timer_->line(), "timer",
                              [this](CpuServices& taker) { timers_.handle_interrupt(taker); }});
    interrupts_.request(cpu, {setup_.platform.pmu.interrupts[index], "arm-pmu",
                              [this](CpuServices& taker) { perf_.handle_interrupt(taker); }, true});
    ++started_cpus_;
}

void Kernel::start_command(CpuServices& cpu) {
    perf_.open_events();
    // Nobody starts a command in step with the tick, so the seed chooses where between two ticks it starts.
    const Nanoseconds period = setup_.settings.tick.period();
    bool due = false;
    cpu.start_timer(period + Random(setup_.process.seed, "command start").below(period),
                    [&](CpuServices&) { due = true; });
    while (!due) {
        cpu.idle();
    }
    setup_.on_start(cpu.processor().now());
}

void Kernel::halt(CpuServices& cpu, bool ends_run) {
    end_time_ = std::max(end_time_, cpu.processor().now());
    perf_.stop_counting(cpu);
    if (++halted_cpus_ == entries_.size() || ends_run) {
        setup_.on_end();
    }
    cpu.processor().halt();
}

Kernel::Entry::Entry(Kernel& kernel, Processor& processor)
    : kernel_(kernel),
      cpu_(processor, kernel.commons_,
           Tick(kernel.setup_.settings.tick,
                Random(kernel.setup_.process.seed, fmt::format("cpu{}.tick", processor.index())),
                kernel.journal_, [this](CpuServices&) { tick(); })) {}

void Kernel::Entry::reset() {
    kernel_.start_devices(cpu_);
    if (cpu_.processor().index() == 0) {
        kernel_.start_command(cpu_);
    }
    return_to_user();
}

void Kernel::Entry::take(const Trap& trap) {
    cpu_.enter_from_user();
    if (trap.kind == TrapKind::interrupt) {
        cpu_.handle_interrupts();
    } else {
        if (trap.kind == TrapKind::system_call) {
            cpu_.processor().count(Event::system_calls);
        }
        kernel_.processes_->handle_trap(cpu_, trap);
    }
    return_to_user();
}

void Kernel::Entry::tick() {
    cpu_.run(Routine::tick);
    kernel_.processes_->tick(cpu_, cpu_.interrupted().level);
    kernel_.perf_.tick(cpu_);
    cpu_.run(Routine::tick_tail);
    cpu_.raise_softirq();
}

void Kernel::Entry::return_to_user() {
    if (!kernel_.processes_->return_to_user(cpu_)) {
        kernel_.halt(cpu_, true);
    }
    cpu_.leave_for_user();
}

}  // namespace pmusim
