#pragma once

#include <map>

#include "process/tasks/task.hpp"

namespace pmusim::process {

/// Owns every process and task. One that is not the caller's may be gone once simulated time has passed.
class TaskTable {
public:
    /// Zombies count too.
    static constexpr u64 most_tasks = 2048;

    /// Null if there is none. The main thread of a process may end before the others.
    Task* find(u32 tid);
    Process* find_process(u32 pid);
    std::map<u32, Task>& all() { return tasks_; }
    const std::map<u32, Task>& all() const { return tasks_; }
    std::map<u32, Process>& processes() { return processes_; }

    /// Throws EAGAIN at the limit.
    u32 unused_id();
    Process& add_process(u32 pid, Image image, InheritedAttributes heritage);
    Task& add_task(Process& process, u32 tid);
    /// Gives the only thread of a process the id of the process.
    void make_main_thread(Task& task);
    void remove(Task& task);
    /// It must have no tasks and no children.
    void remove(Process& process);

private:
    bool is_in_use(u32 id) const;

    std::map<u32, Process> processes_;
    std::map<u32, Task> tasks_;
    u32 last_id_ = 0;
};

}  // namespace pmusim::process
