#pragma once

#include <deque>
#include <vector>

#include "process/tasks/task.hpp"

namespace pmusim::process {

/// Which task is on which CPU, and which wait for one. Each CPU runs the task of its queue that has had the
/// least time, weighted by niceness.
///
/// The calls that are given no CPU take no time, so they suit any context. The interrupts that they need are
/// sent by the next send_kicks().
class Scheduler {
public:
    Scheduler(unsigned cpu_count, const InstructionSet& instruction_set, TaskObserver& observer)
        : queues_(cpu_count), instruction_set_(instruction_set), observer_(observer) {}

    /// Null if the CPU has no task.
    Task* current(CpuServices& cpu) { return queue_of(cpu).current; }
    const Task* current(unsigned cpu) const { return queues_[cpu].current; }
    /// Whether no task is runnable.
    bool is_idle() const;
    bool may_idle(CpuServices& cpu);

    /// Finds a CPU for a runnable task that is on none and in no queue.
    void enqueue(Task& task);
    /// Ends a task's sleep, or keeps it from beginning one.
    void wake(Task& task);
    /// Also brings a task that is running into the kernel.
    void alert(Task& task);
    void set_affinity(Task& task, u64 allowed_cpus);
    void send_kicks(CpuServices& cpu);

    void tick(CpuServices& cpu) { queue_of(cpu).needs_review = true; }
    /// Lets every task of this CPU's queue go before the current one, at the next review.
    void yield(CpuServices& cpu);
    /// Whether the current task may stay, as far as is known without a review.
    bool is_settled(CpuServices& cpu);
    /// Takes the current task off the CPU if it sleeps, may not run there, or has had its share.
    void review(CpuServices& cpu);

    /// Puts a task on a CPU that has none.
    void switch_in(CpuServices& cpu, Task& task);
    /// Does so with a task from its queue, or from another CPU's. Returns false if none waits.
    bool switch_to_next(CpuServices& cpu);
    /// Takes the CPU's task away for good. It takes no time.
    void retire(CpuServices& cpu) { queue_of(cpu).current = nullptr; }

    void flush_translations(u16 address_space_id, u64 start, u64 end);

private:
    struct RunQueue {
        /// Null until the CPU has run a task.
        Processor* processor = nullptr;
        Task* current = nullptr;
        /// This task has been chosen, and is not yet current.
        Task* next = nullptr;
        std::deque<Task*> waiting;
        /// Waiting too, but not yet measured against the others.
        std::deque<Task*> arrivals;
        bool needs_review = false;
        bool yielding = false;
        /// The least virtual time of its tasks, except that it never falls.
        i64 floor = 0;
        /// How much of the current task's CPU time its virtual time includes.
        Nanoseconds charged = 0;

        u64 load() const {
            return (current != nullptr ? 1 : 0) + (next != nullptr ? 1 : 0) + waiting.size() +
                   arrivals.size();
        }
        void charge(Nanoseconds now);
        void admit_arrivals();
        /// Makes the neediest task the next one, unless none waits or one has been chosen.
        void choose_next();
        /// There must be one.
        std::deque<Task*>::iterator neediest();
    };

    struct WakeUp {
        u32 tid;
        unsigned cpu;
    };

    RunQueue& queue_of(CpuServices& cpu) { return queues_[cpu.processor().index()]; }
    unsigned choose_cpu(const Task& task) const;
    void move_to(Task& task, unsigned cpu);
    void steal_for(unsigned cpu);
    void switch_out(CpuServices& cpu);

    std::vector<RunQueue> queues_;
    /// These tasks have been woken since the last send_kicks(), which logs that and spends the time for it.
    std::vector<WakeUp> unpaid_wake_ups_;
    /// One bit for each CPU.
    u64 unsent_kicks_ = 0;
    const InstructionSet& instruction_set_;
    TaskObserver& observer_;
};

}  // namespace pmusim::process
