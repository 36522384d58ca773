#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cores/profile/call_stack.hpp"
#include "kernel/common/task_observer.hpp"

namespace pmusim {

/// Linux's processes: loading, system calls, signals and scheduling.
class ProcessModel {
public:
    virtual ~ProcessModel() = default;

    /// A system call or a fault of the task that `cpu` runs; never an interrupt.
    virtual void handle_trap(CpuServices& cpu, const Trap& trap) = 0;
    /// From the tick's interrupt, on a CPU that is not idle.
    virtual void tick(CpuServices& cpu, Level interrupted) = 0;
    /// The last step of boot and of every exception: delivers signals, switches tasks, and idles until there
    /// is one to run. The first call on CPU 0 starts the command. Returns false when the command has ended
    /// on this CPU. If this CPU calls it again, the command's children go on, and it returns false once more
    /// on the CPU on which the last of them ends.
    virtual bool return_to_user(CpuServices& cpu) = 0;

    /// As a shell gives it: 128 + N if signal N killed the command. Empty while it runs.
    virtual std::optional<int> exit_status() const = 0;
    /// The name of the signal that killed the command, if one did.
    virtual std::optional<std::string> killed_by() const = 0;
    /// The names and ids of the processes that have not ended.
    virtual std::vector<std::string> running_processes() = 0;

    /// Returns the registers by which a profiler follows the programs' calls.
    virtual CallStack::Convention call_convention() const = 0;
};

inline constexpr u32 default_first_pid = 1000;
/// The command's task. A process makes one run, and may change this before it: runs that go side by side in
/// one folder need ids of their own, since programs name their scratch files by them.
inline TaskId first_task = {default_first_pid, default_first_pid};

}  // namespace pmusim
