#pragma once

#include <set>

#include "base/random.hpp"
#include "kernel/common/process_model.hpp"
#include "process/files/named_pipes.hpp"
#include "process/memory/mapped_files.hpp"
#include "process/tasks/abi.hpp"
#include "process/tasks/scheduler.hpp"
#include "process/tasks/task_table.hpp"

namespace pmusim::process {

class LockedFile;

/// The shell that started the command, which is not simulated.
inline constexpr TaskId command_parent = {default_first_pid - 1, default_first_pid - 1};

TaskId parent_of(const Process& process);

/// What all processes share.
struct System {
    System(ProcessSettings given_settings, std::unique_ptr<const Abi> port, PhysicalMemory& memory,
           TaskObserver& task_observer);

    /// With an id that no other has.
    AddressSpace make_address_space();
    /// Tells the user, if anybody listens.
    void notify(const std::string& text) const;
    /// Whether a timer, or an event that samples a CPU, can wake a task while all sleep.
    bool time_can_wake_a_task() const { return timer_token.use_count() > 1 || cpu_samplers != 0; }

    ProcessSettings settings;
    std::unique_ptr<const Abi> abi;
    TaskObserver& observer;
    /// Null where there is none for guests to use.
    PerfCore* perf = nullptr;
    ProcessDebugger* debugger = nullptr;
    std::set<std::string> refusals_told;
    /// The guests' open events that sample a CPU, and so can wake a task while all sleep.
    u32 cpu_samplers = 0;
    /// Every timer that runs on behalf of a guest holds a copy, so the count of copies is theirs.
    std::shared_ptr<const void> timer_token = std::make_shared<char>();
    FrameAllocator frames;
    Scheduler scheduler;
    Random random;
    Futexes futexes{scheduler};
    MappedFiles mapped_files;
    HostWaits host_waits{*this};
    NamedPipes named_pipes;
    SharedByFile<LockedFile> record_locks;
    SharedByFile<LockedFile> whole_file_locks;
    TaskTable tasks;
    u16 last_address_space_id = 0;
    /// The command's, as a shell gives it.
    std::optional<int> exit_status;
    std::optional<std::string> killed_by;
};

/// A task in the kernel, on its CPU.
struct Context {
    System& system;
    CpuServices& cpu;
    Task& task;

    Process& process() const { return task.process; }
    const Abi& abi() const { return *system.abi; }
    Registers& registers() const { return cpu.processor().registers(); }

    Nanoseconds timer_slack() const { return task.timer_slack.value_or(system.settings.timer_slack); }

    /// Its faults cost time, as the program's own do, but only on the way back to user mode. So no other task
    /// runs during an access.
    UserMemory user_memory() const;
    void charge_page_fault(u64 address, Level level) const;
    /// Tells the observer of the executable regions in a range.
    void announce_code(u64 start, u64 end) const;

    /// Announces the program that the task has just been given, and spends the time for loading it.
    void begin_program() const;

    /// Tells every thread of the process to end.
    void exit(ChildEvent ending) const;
    /// Does so as a fatal signal would. `cause` may be empty. The user is told, unless it is a child that
    /// somebody else has killed.
    void kill(int signal, const std::string& cause) const;
};

/// Returns fewer bytes if the executable memory ends sooner.
std::vector<u8> fetch_code(const AddressSpace& space, u64 address, unsigned length);

/// Its name, with its ids unless it is the command's first thread.
std::string describe_task(const Task& task);
/// Of the system call in progress: "0x10444 (pause+0x8), link register in main".
std::string describe_call(const System& system, const Process& process, const Registers& registers);
/// The same for the current instruction, with its disassembly if it can be fetched.
std::string describe_instruction(const Context& context);

}  // namespace pmusim::process
