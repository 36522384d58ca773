#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cores/memory/physical_memory.hpp"
#include "kernel/common/task_observer.hpp"

namespace pmusim {

class PerfCore;

namespace process {
class ProcessDebugger;
struct System;
}  // namespace process

/// What /proc and /sys say of the cores, besides what the kernel knows itself.
struct CpuIdentity {
    std::string name;
    /// On Arm.
    u32 midr = 0;
    /// The content of files below /sys, by their paths from there.
    std::map<std::string, std::string> files;
};

struct ProcessSettings {
    /// The core's instruction set, as its file names it: "arm32", "arm64", "mips32" or "mips64".
    std::string instruction_set;
    /// What the core has beyond the base of that set, such as "neon", "fpu" or "cavium".
    std::vector<std::string> features;
    unsigned cpu_count = 1;
    CpuIdentity cpu;
    /// What uname reports.
    std::string release;
    /// Of a task that has not chosen its own.
    Nanoseconds timer_slack = 0;
    /// Where a dynamic program's libraries are. Empty means Debian's cross libc for the program.
    std::string sysroot;
    u64 seed = 1;
    /// See FrameAllocator.
    u32 frame_gap_period = 0;
    /// Tells the user something about the guest, such as the fault that killed it.
    std::function<void(const std::string&)> notify;
    /// Programs may use the PMU's registers themselves.
    bool pmu_user_access = false;
    /// The run ends at some simulated time, so that must not stand still for ever.
    bool has_time_limit = false;
    /// Whether the user has asked for the run to end. It may be empty.
    std::function<bool()> is_stopping;
};

struct Command {
    /// The ELF file.
    std::string path;
    /// From argv[0] on.
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
};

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

    /// Returns what the debugger gets to look at.
    virtual process::System& set_debugger(process::ProcessDebugger& debugger) = 0;
};

inline constexpr u32 default_first_pid = 1000;
/// The command's task. A process makes one run, and may change this before it: runs that go side by side in
/// one folder need ids of their own, since programs name their scratch files by them.
inline TaskId first_task = {default_first_pid, default_first_pid};

/// Throws an Error that names the cause if the command is no program for this core. Without a perf core,
/// perf_event_open fails.
std::unique_ptr<ProcessModel> make_process_model(const ProcessSettings& settings, const Command& command,
                                                 PhysicalMemory& memory, TaskObserver& observer,
                                                 PerfCore* perf = nullptr);

}  // namespace pmusim
