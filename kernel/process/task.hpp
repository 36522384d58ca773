#pragma once

#include <map>

#include "kernel/process/elf_file.hpp"
#include "kernel/process/files/file_table.hpp"
#include "kernel/process/memory/address_space.hpp"
#include "kernel/process/signals/signal_state.hpp"
#include "kernel/process/task_observer.hpp"

namespace pmusim::process {

struct Task;

inline constexpr unsigned longest_task_name = 15;
/// The unit of times(), whatever the rate of the tick.
inline constexpr u64 user_ticks_per_second = 100;

enum class ClockKind : u8 {
    realtime,
    monotonic,
    /// The time for which a process has been on a CPU, and the part of that in user mode.
    cpu,
    user_cpu,
};

/// A timer of setitimer or timer_create.
struct IntervalTimer {
    ClockKind clock = ClockKind::monotonic;
    /// Number 0 is no signal.
    SignalInfo signal;
    /// Since boot, or in CPU time.
    Nanoseconds deadline = never;
    Nanoseconds interval = 0;
    /// Set while the CPU's timer runs.
    std::optional<TimerId> started;
    /// A periodic timer that has expired starts again only when its signal has been taken.
    bool awaits_delivery = false;
    u32 overruns = 0;
};

/// What the threads of a program share.
struct Process {
    Process(u32 id, FrameAllocator& frames, unsigned word_size, u16 space_id, AddressSpace::Flush flush)
        : pid(id), space(frames, word_size, space_id, std::move(flush)) {}

    u32 pid;
    std::vector<Task*> tasks;
    /// As a shell gives it.
    std::optional<int> exit_status;

    std::shared_ptr<const ElfFile> program;
    /// Absolute.
    std::string program_path;
    /// What is added to the addresses in the program's file.
    u64 load_bias = 0;

    AddressSpace space;
    u64 heap_start = 0;
    u64 heap_end = 0;

    FileTable files;
    /// Kept apart from the simulator's, whose outputs must not move with it.
    std::string working_folder;
    mode_t umask = 0;

    /// Those that have been set, by resource. The soft limits are kept where they act.
    std::map<int, u64> hard_limits;

    SignalActions actions;
    /// Those of setitimer have negative keys.
    std::map<int, IntervalTimer> timers;
};

using CallArguments = std::array<u64, 6>;

struct CallRequest {
    u64 number = 0;
    CallArguments arguments{};
};

/// A system call that waits. It is made again from the start each time its task wakes.
struct BlockedCall {
    CallRequest request;
    Nanoseconds deadline = never;
    /// Set while the CPU's timer runs.
    std::optional<TimerId> timeout;
    bool timed_out = false;
    /// Blocked signals that wake it too.
    SignalSet awaited = 0;
};

/// A task's time on a CPU. As in Linux, the total is measured and ticks tell how it divides.
struct CpuTime {
    Nanoseconds before_last_switch = 0;
    /// Set while the task is on a CPU.
    std::optional<Nanoseconds> switched_in_at;
    u64 user_ticks = 0;
    u64 kernel_ticks = 0;
    /// The last figures given out, which later ones never fall below.
    Nanoseconds user = 0;
    Nanoseconds kernel = 0;

    Nanoseconds total() const { return user + kernel; }
    /// Brings `user` and `kernel` up to date.
    void update(Nanoseconds now);
};

enum class TaskState : u8 { runnable, sleeping, ended };

/// A thread.
struct Task {
    Task(Process& owner, u32 tid) : process(owner), id{owner.pid, tid} {}

    Process& process;
    TaskId id;
    /// As ps shows it.
    std::string name;

    TaskState state = TaskState::runnable;
    /// The CPU that runs it, or will next.
    unsigned cpu = 0;
    u64 allowed_cpus = ~u64{0};
    /// Valid while it is off its CPU.
    Registers registers;
    std::optional<BlockedCall> blocked_call;

    PendingSignals pending;
    SignalSet blocked_signals = 0;
    /// The mask to go back to after a call, such as sigsuspend, that sets one while it waits.
    std::optional<SignalSet> saved_mask;
    AlternateStack alternate_stack;

    CpuTime time;
    u64 page_faults = 0;
    u64 switches = 0;
};

}  // namespace pmusim::process
