#pragma once

#include <deque>
#include <map>

#include "host/elf_file.hpp"
#include "kernel/common/task_observer.hpp"
#include "process/common/clocks.hpp"
#include "process/common/signal_state.hpp"
#include "process/common/wait_queue.hpp"
#include "process/files/file_table.hpp"
#include "process/memory/address_space.hpp"
#include "process/tasks/futexes.hpp"

namespace pmusim::process {

struct Task;

inline constexpr unsigned longest_task_name = 15;
/// A timer of setitimer or timer_create.
struct IntervalTimer {
    GuestClock clock;
    /// Number 0 is no signal.
    SignalInfo signal;
    /// The thread that gets the signal. With 0 it goes to the process.
    u32 thread = 0;
    /// Since boot, or in CPU time.
    Nanoseconds deadline = never;
    Nanoseconds interval = 0;
    /// Set while the CPU's timer runs.
    std::optional<TimerId> started;
    /// A periodic timer that has expired starts again only when its signal has been taken.
    bool awaits_delivery = false;
    u32 overruns = 0;
    /// It is among its process's `cpu_timers`.
    bool is_ticked = false;
};

/// What getrusage reports.
struct Usage {
    Nanoseconds user = 0;
    Nanoseconds kernel = 0;
    u64 page_faults = 0;
    u64 sleeps = 0;
    u64 preemptions = 0;

    Usage& operator+=(const Usage& other);
};

/// A program in memory: what exec replaces.
struct Image {
    explicit Image(AddressSpace empty_space) : space(std::move(empty_space)) {}

    AddressSpace space;
    std::shared_ptr<const ElfFile> program;
    /// Absolute.
    std::string program_path;
    /// What is added to the addresses in the program's file.
    u64 load_bias = 0;
    u64 heap_start = 0;
    u64 heap_end = 0;
    /// What it was started with, as /proc shows it.
    std::string arguments;
    std::string environment;
    std::string auxiliary_vector;
};

/// What lasts through exec, and what a child starts with a copy of.
struct InheritedAttributes {
    u32 group = 0;
    u32 session = 0;

    FileTable files;
    /// Kept apart from the simulator's, whose outputs must not move with it.
    std::string working_folder;
    mode_t umask = 0;

    /// Those that have been set, by resource. The soft limits are kept where they act.
    std::map<int, u64> hard_limits;

    SignalActions actions;
};

/// Something that has happened to a process, as its parent is told.
struct ChildEvent {
    /// CLD_EXITED and its like.
    int code = CLD_EXITED;
    /// The exit code, or the host's number of the signal.
    int status = 0;
};

/// What the threads of a program share.
struct Process : Image, InheritedAttributes {
    Process(u32 id, Image first_image, InheritedAttributes heritage)
        : Image(std::move(first_image)), InheritedAttributes(std::move(heritage)), pid(id) {}

    Image& image() { return *this; }
    const InheritedAttributes& heritage() const { return *this; }
    bool is_zombie() const { return tasks.empty(); }

    u32 pid;
    /// Null for the command and for orphans, whose parents are not simulated.
    Process* parent = nullptr;
    std::vector<Process*> children;
    std::vector<Task*> tasks;

    /// What its parent gets when it ends.
    int exit_signal = SIGCHLD;
    bool has_executed = false;
    /// Takes over the orphans among its descendants.
    bool is_subreaper = false;
    /// The signal that has stopped it.
    std::optional<int> stopped_by;
    /// Set once all its threads have been told to end.
    std::optional<ChildEvent> ending;
    /// That of the last thread to end by itself, which stands if none ends the whole process.
    int thread_exit_code = 0;
    /// What its parent has yet to wait for.
    std::optional<ChildEvent> news;
    /// Woken when a child has news or leaves a borrowed address space, and when a thread ends.
    WaitQueue family_waiters;

    /// Those that every thread blocks.
    PendingSignals pending;
    /// Woken by every signal, even a blocked one.
    WaitQueue signal_waiters;
    /// Those of setitimer have negative keys. A call holds on to its timer while time passes.
    std::map<int, std::shared_ptr<IntervalTimer>> timers;
    /// As in Linux, the id of a deleted timer is not soon given out again.
    int next_timer_id = 0;
    /// The tick looks only at these, which count CPU time.
    std::vector<std::weak_ptr<IntervalTimer>> cpu_timers;
    /// The periodic timers that await the delivery of a signal, by its number.
    std::map<int, std::vector<std::weak_ptr<IntervalTimer>>> undelivered_timers;

    Usage usage_of_ended_tasks;
    Usage usage_of_children;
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
    Waker waker;
    /// Whatever the handler has noted of the work that it has done.
    u64 progress = 0;
    std::shared_ptr<CallState> state;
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

enum class TaskState : u8 { runnable, sleeping };

/// A thread.
struct Task {
    Task(Process& owner, u32 tid) : process(owner), id{owner.pid, tid} {}

    Usage usage(Nanoseconds now);

    Process& process;
    TaskId id;
    /// As ps shows it.
    std::string name;

    TaskState state = TaskState::runnable;
    /// It has been woken since its call began, so what the call has seen may be out of date.
    bool woken = false;
    /// It ends on its way back to user mode.
    bool must_end = false;
    /// The CPU that runs it, or will next.
    unsigned cpu = 0;
    u64 allowed_cpus = ~u64{0};
    int nice = 0;
    /// Its weighted running time, on the scale of its CPU's queue. Empty until it has been on one.
    std::optional<i64> virtual_time;
    /// Valid while it is off its CPU.
    Registers registers;
    std::optional<BlockedCall> blocked_call;
    std::optional<FutexWait> futex_wait;

    /// User addresses for when it ends, or 0: the word to clear and wake, and the head of its robust list.
    u64 tid_address = 0;
    u64 robust_list = 0;
    /// The child of its vfork, until that has no more use for their memory.
    Process* borrower = nullptr;
    /// What its process gets when its parent ends, or 0.
    int parent_death_signal = 0;
    /// By how much its timeouts are late. Empty for the kernel's default.
    std::optional<Nanoseconds> timer_slack;

    PendingSignals pending;
    SignalSet blocked_signals = 0;
    /// The mask to go back to after a call, such as sigsuspend, that sets one while it waits.
    std::optional<SignalSet> saved_mask;
    AlternateStack alternate_stack;

    CpuTime time;
    u64 page_faults = 0;
    /// The addresses of faults that the kernel has met on its behalf, and not yet spent the time for.
    std::deque<u64> unpaid_faults;
    u64 sleeps = 0;
    u64 preemptions = 0;
};

/// Of all its threads, past and present.
Usage usage_of(const Process& process, Nanoseconds now);

}  // namespace pmusim::process
