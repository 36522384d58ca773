#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "kernel/common/process_model.hpp"
#include "kernel/kernel_cpu.hpp"
#include "kernel/perf/perf_tool.hpp"
#include "kernel/task_log.hpp"

namespace pmusim {

/// The model of Linux: boots, runs one command under a measurement, and halts.
class Kernel {
public:
    struct Setup {
        KernelSettings settings;
        Platform platform;
        u64 seed = 1;
        /// The kernel calls this once, while it is constructed. It throws if the command cannot be run.
        std::function<std::unique_ptr<ProcessModel>(TaskObserver&, PerfCore&)> make_process_model;
        Measurement measurement;
        /// Called when the command is about to start, and when every CPU that matters has halted.
        std::function<void(Picoseconds now)> on_start;
        std::function<void()> on_end;
        /// Called instead of `on_end` if the command leaves children. The measurement is over, and they go on
        /// when this returns. `on_end` follows when they have ended or been stopped.
        std::function<void()> on_children_left;
        /// The command cannot go on, for this reason. The run then ends as if the command had.
        std::function<void(const std::string&)> on_failure;
    };

    /// Of its row among the interrupt counts.
    static constexpr const char* periodic_device_name = "periodic-device";

    /// Throws if the command cannot be run.
    Kernel(Setup setup, std::span<Processor* const> processors, const Journal& journal);

    ExceptionSink& sink(unsigned cpu) { return entries_[cpu]; }
    /// Each CPU takes its events off the PMU and halts at its next interrupt.
    void request_stop() { stop_requested_ = true; }

    // For after the run.
    PerfTool& perf_tool() { return perf_tool_; }
    const Profiler& profiler() const { return profiler_; }
    std::optional<int> exit_status() const { return processes_->exit_status(); }
    Picoseconds end_time() const { return end_time_; }
    std::vector<InterruptCount> interrupt_counts() const { return interrupts_.counts(); }

private:
    /// Where one CPU enters the kernel.
    class Entry final : public ExceptionSink {
    public:
        Entry(Kernel& kernel, Processor& processor);

        void reset() override;
        void take(const Trap& trap) override;

    private:
        template <typename Work>
        void halt_at_failure(Work work);
        void handle(const Trap& trap);
        void tick();
        void return_to_user();

        Kernel& kernel_;
        KernelCpu cpu_;
    };

    void start_devices(CpuServices& cpu);
    void request_interrupts(CpuServices& cpu);
    bool handle_pmu_interrupt(CpuServices& cpu);
    void start_command(CpuServices& cpu);
    /// Returns only if the command has left children, which are now to finish.
    void end_command(CpuServices& cpu);
    void end_measurement(CpuServices& cpu);
    void halt(CpuServices& cpu, bool ends_run);

    Setup setup_;
    const Journal& journal_;
    std::vector<KernelSymbol> symbols_;
    std::unique_ptr<InterruptController> controller_;
    std::unique_ptr<EventTimer> event_timer_;
    std::unique_ptr<PmuDriver> pmu_;
    ClockSource clock_;
    SchedClock sched_clock_;
    TimerQueues timers_;
    InterruptTable interrupts_;
    Profiler profiler_;
    PerfCore perf_;
    PerfTool perf_tool_;
    TaskLog task_log_;
    std::unique_ptr<ProcessModel> processes_;
    SharedKernelState commons_;
    PeriodicThread periodic_thread_;
    std::deque<Entry> entries_;

    unsigned started_cpus_ = 0;
    unsigned halted_cpus_ = 0;
    bool stop_requested_ = false;
    bool command_has_ended_ = false;
    Picoseconds end_time_ = 0;
};

}  // namespace pmusim
