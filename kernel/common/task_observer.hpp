#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/common/cpu_services.hpp"

namespace pmusim {

struct TaskId {
    u32 pid = 0;
    u32 tid = 0;

    bool operator==(const TaskId&) const = default;
};

/// A TaskMapping is a range of a process's address space.
struct TaskMapping {
    u64 start = 0;
    u64 length = 0;
    u64 file_offset = 0;
    /// The path is an absolute path on the host, or "//anon".
    std::string path;
    bool is_readable = true;
    bool is_writable = false;
    bool is_shared = false;
};

/// A CodeMapping is one that is executable.
using CodeMapping = TaskMapping;

/// The process model reports the moments of a task's life to perf through this interface. Each call may take
/// simulated time, with interrupts masked.
class TaskObserver {
public:
    virtual ~TaskObserver() = default;

    /// The running task has made a thread or a process, which has not run yet.
    virtual void forked(CpuServices& cpu, TaskId parent, TaskId child) = 0;
    virtual void renamed(CpuServices& cpu, TaskId task, const std::string& name) = 0;
    /// The running task has begun a new program, whose mappings follow. A thread that does so takes its
    /// process's id, which `task` already shows.
    virtual void executed(CpuServices& cpu, TaskId task, const std::string& command) = 0;
    virtual void mapped_code(CpuServices& cpu, TaskId task, const CodeMapping& mapping) = 0;
    /// The running task has made or changed a mapping that is not executable.
    virtual void mapped_data(CpuServices& /*cpu*/, TaskId /*task*/, const TaskMapping& /*mapping*/) {}
    virtual void switched_in(CpuServices& cpu, TaskId task) = 0;
    /// If there is a `next`, the following switched_in() on this CPU is for that task.
    virtual void switched_out(CpuServices& cpu, TaskId task, std::optional<TaskId> next) = 0;
    /// The CPU has no task, and is about to sleep.
    virtual void went_idle(CpuServices& cpu) = 0;
    /// `level` is Level::kernel if the kernel touched the page, in a system call or to deliver a signal.
    virtual void page_faulted(CpuServices& cpu, TaskId task, u64 address, Level level) = 0;
    /// The running task ends, on its own CPU. No switched_out() follows.
    virtual void exited(CpuServices& cpu, TaskId task, TaskId parent) = 0;
};

}  // namespace pmusim
