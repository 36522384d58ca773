#pragma once

#include <deque>

#include "kernel/process/task.hpp"

namespace pmusim::process {

/// Which task is on which CPU, and which wait for one.
class Scheduler {
public:
    Scheduler(unsigned cpu_count, const InstructionSet& instruction_set, TaskObserver& observer)
        : queues_(cpu_count), instruction_set_(instruction_set), observer_(observer) {}

    /// Null if the CPU has no task.
    Task* current(CpuServices& cpu) { return queue_of(cpu).current; }

    /// Puts a task on a CPU that has none.
    void switch_in(CpuServices& cpu, Task& task);
    /// Does so with the task that has waited longest. Returns false if none waits.
    bool switch_to_next(CpuServices& cpu);
    void switch_out(CpuServices& cpu);
    /// Takes the CPU's task away for good.
    void retire(CpuServices& cpu, TaskId parent);
    /// Has no effect on a task that does not sleep.
    void wake(Task& task);

    void flush_translations(u16 address_space_id, u64 start, u64 end);

private:
    struct RunQueue {
        /// Null until the CPU has run a task.
        Processor* processor = nullptr;
        Task* current = nullptr;
        std::deque<Task*> waiting;
    };

    RunQueue& queue_of(CpuServices& cpu) { return queues_[cpu.processor().index()]; }

    std::vector<RunQueue> queues_;
    const InstructionSet& instruction_set_;
    TaskObserver& observer_;
};

}  // namespace pmusim::process
