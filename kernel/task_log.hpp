#pragma once

#include <map>

#include "kernel/common/journal.hpp"
#include "kernel/common/task_observer.hpp"

namespace pmusim {

/// Tells the journal which task each CPU runs, and passes everything on to another observer.
class TaskLog final : public TaskObserver {
public:
    TaskLog(const Journal& journal, TaskObserver& next) : journal_(journal), next_(next) {}

    void forked(CpuServices& cpu, TaskId parent, TaskId child) override {
        names_[child.tid] = names_[parent.tid];
        next_.forked(cpu, parent, child);
    }

    void renamed(CpuServices& cpu, TaskId task, const std::string& name) override {
        names_[task.tid] = name;
        tell(cpu, task);
        next_.renamed(cpu, task, name);
    }

    void executed(CpuServices& cpu, TaskId task, const std::string& command) override {
        names_[task.tid] = command;
        tell(cpu, task);
        next_.executed(cpu, task, command);
    }

    void switched_in(CpuServices& cpu, TaskId task) override {
        tell(cpu, task);
        next_.switched_in(cpu, task);
    }

    void switched_out(CpuServices& cpu, TaskId task, std::optional<TaskId> next_task) override {
        next_.switched_out(cpu, task, next_task);
        tell(cpu, {});
    }

    void exited(CpuServices& cpu, TaskId task, TaskId parent) override {
        next_.exited(cpu, task, parent);
        names_.erase(task.tid);
        tell(cpu, {});
    }

    void mapped_code(CpuServices& cpu, TaskId task, const CodeMapping& mapping) override {
        next_.mapped_code(cpu, task, mapping);
    }
    void went_idle(CpuServices& cpu) override { next_.went_idle(cpu); }
    void page_faulted(CpuServices& cpu, TaskId task, u64 address, Level level) override {
        next_.page_faulted(cpu, task, address, level);
    }

private:
    void tell(CpuServices& cpu, TaskId task) {
        // The first task is the tool's child until it runs the command.
        const std::string& name = names_.try_emplace(task.tid, "perf-exec").first->second;
        journal_.write(cpu.processor().now(),
                       record::TaskRunning{cpu.processor().index(), task.pid, task.tid, name});
    }

    const Journal& journal_;
    TaskObserver& next_;
    /// By thread id.
    std::map<u32, std::string> names_;
};

}  // namespace pmusim
