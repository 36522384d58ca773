#pragma once

#include "process/tasks/global_state.hpp"

namespace pmusim::process {

/// The shell that started the command, which is not simulated.
inline constexpr TaskId command_parent = {default_first_pid - 1, default_first_pid - 1};

TaskId parent_of(const Process& process);

/// A task in the kernel, on its CPU.
struct Context {
    GlobalState& globals;
    CpuServices& cpu;
    Task& task;

    Process& process() const { return task.process; }
    const Abi& abi() const { return *globals.abi; }
    Registers& registers() const { return cpu.processor().registers(); }

    Nanoseconds timer_slack() const { return task.timer_slack.value_or(globals.settings.timer_slack); }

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
std::string describe_call(const GlobalState& globals, const Process& process, const Registers& registers);
/// The same for the current instruction, with its disassembly if it can be fetched.
std::string describe_instruction(const Context& context);

}  // namespace pmusim::process
