#pragma once

#include <map>

#include "base/log.hpp"
#include "kernel/common/journal.hpp"
#include "kernel/common/task_observer.hpp"

namespace pmusim {

/// Writes to the journal and the log which task each CPU runs, and forwards every call to another observer.
class TaskLog final : public TaskObserver {
public:
    TaskLog(const Journal& journal, TaskObserver& next) : journal_(journal), next_(next) {}

    void forked(CpuServices& cpu, TaskId parent, TaskId child) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, info, "task {} forks task {}, of process {}", parent.tid,
                      child.tid, child.pid);
        names_[child.tid] = names_[parent.tid];
        next_.forked(cpu, parent, child);
    }

    void renamed(CpuServices& cpu, TaskId task, const std::string& name) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, info, "task {} takes the name '{}'", task.tid, name);
        names_[task.tid] = name;
        note_running(cpu, task);
        next_.renamed(cpu, task, name);
    }

    void executed(CpuServices& cpu, TaskId task, const std::string& command) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, info, "task {} executes '{}'", task.tid, command);
        names_[task.tid] = command;
        note_running(cpu, task);
        next_.executed(cpu, task, command);
    }

    void switched_in(CpuServices& cpu, TaskId task) override {
        note_running(cpu, task);
        PMUSIM_LOG_ON(cpu.processor(), sched, debug, "task {} ({}) is switched in", task.tid,
                      names_.at(task.tid));
        next_.switched_in(cpu, task);
    }

    void switched_out(CpuServices& cpu, TaskId task, std::optional<TaskId> next_task) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, debug, "task {} is switched out", task.tid);
        next_.switched_out(cpu, task, next_task);
        note_running(cpu, {});
    }

    void exited(CpuServices& cpu, TaskId task, TaskId parent) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, info, "task {} ends", task.tid);
        next_.exited(cpu, task, parent);
        names_.erase(task.tid);
        note_running(cpu, {});
    }

    void mapped_code(CpuServices& cpu, TaskId task, const CodeMapping& mapping) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, debug, "task {} maps code of '{}' at {:#x}", task.tid,
                      mapping.path, mapping.start);
        next_.mapped_code(cpu, task, mapping);
    }
    void mapped_data(CpuServices& cpu, TaskId task, const TaskMapping& mapping) override {
        next_.mapped_data(cpu, task, mapping);
    }
    void went_idle(CpuServices& cpu) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, debug, "the CPU goes idle");
        next_.went_idle(cpu);
    }
    void page_faulted(CpuServices& cpu, TaskId task, u64 address, Level level) override {
        PMUSIM_LOG_ON(cpu.processor(), sched, trace, "task {} has a page fault at {:#x}", task.tid, address);
        next_.page_faulted(cpu, task, address, level);
    }

private:
    void note_running(CpuServices& cpu, TaskId task) {
        // The first task is the tool's child until it runs the command.
        const std::string& name = names_.try_emplace(task.tid, "perf-exec").first->second;
        journal_.write(cpu.processor().now(),
                       record::TaskRunning{cpu.processor().index(), task.pid, task.tid, name});
    }

    const Journal& journal_;
    TaskObserver& next_;
    /// The key is the thread id.
    std::map<u32, std::string> names_;
};

}  // namespace pmusim
