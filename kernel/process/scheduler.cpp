#include "kernel/process/scheduler.hpp"

namespace pmusim::process {

void Scheduler::switch_in(CpuServices& cpu, Task& task) {
    Processor& processor = cpu.processor();
    RunQueue& queue = queue_of(cpu);
    queue.processor = &processor;
    queue.current = &task;
    processor.set_instruction_set(instruction_set_);
    processor.set_address_space(task.process.space);
    processor.registers() = task.registers;
    task.time.switched_in_at = cpu.clock();
    observer_.switched_in(cpu, task.id);
}

bool Scheduler::switch_to_next(CpuServices& cpu) {
    std::deque<Task*>& waiting = queue_of(cpu).waiting;
    if (waiting.empty()) {
        return false;
    }
    Task& task = *waiting.front();
    waiting.pop_front();
    cpu.run(Routine::context_switch);
    switch_in(cpu, task);
    return true;
}

void Scheduler::switch_out(CpuServices& cpu) {
    RunQueue& queue = queue_of(cpu);
    Task& task = *queue.current;
    cpu.run(Routine::context_switch);
    observer_.switched_out(cpu, task.id);
    task.time.update(cpu.clock());
    task.time.before_last_switch = task.time.total();
    task.time.switched_in_at.reset();
    task.registers = cpu.processor().registers();
    ++task.switches;
    queue.current = nullptr;
    // An interrupt may have woken it on its way out.
    if (task.state == TaskState::runnable) {
        queue.waiting.push_back(&task);
    }
}

void Scheduler::retire(CpuServices& cpu, TaskId parent) {
    RunQueue& queue = queue_of(cpu);
    queue.current->state = TaskState::ended;
    observer_.exited(cpu, queue.current->id, parent);
    queue.current = nullptr;
}

void Scheduler::wake(Task& task) {
    if (task.state != TaskState::sleeping) {
        return;
    }
    task.state = TaskState::runnable;
    RunQueue& queue = queues_[task.cpu];
    if (queue.current != &task) {
        queue.waiting.push_back(&task);
    }
}

void Scheduler::flush_translations(u16 address_space_id, u64 start, u64 end) {
    for (const RunQueue& queue : queues_) {
        if (queue.processor != nullptr) {
            queue.processor->flush_translations(address_space_id, start, end);
        }
    }
}

}  // namespace pmusim::process
