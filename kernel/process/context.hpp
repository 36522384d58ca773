#pragma once

#include "base/random.hpp"
#include "kernel/process/abi.hpp"
#include "kernel/process/process_model.hpp"
#include "kernel/process/scheduler.hpp"

namespace pmusim::process {

/// The shell that started the command, which is not simulated.
inline constexpr TaskId command_parent = {first_task.pid - 1, first_task.tid - 1};

/// What all processes share.
struct System {
    System(ProcessSettings given_settings, std::unique_ptr<const Abi> port, PhysicalMemory& memory,
           TaskObserver& task_observer);

    ProcessSettings settings;
    std::unique_ptr<const Abi> abi;
    TaskObserver& observer;
    FrameAllocator frames;
    Scheduler scheduler;
    Random random;
};

/// A task in the kernel, on its CPU.
struct Context {
    System& system;
    CpuServices& cpu;
    Task& task;

    Process& process() const { return task.process; }
    const Abi& abi() const { return *system.abi; }
    Registers& registers() const { return cpu.processor().registers(); }

    /// Its faults cost time, as the program's own do.
    UserMemory user_memory() const;
    void charge_page_fault(u64 address) const;
    /// Tells the observer of the executable regions in a range.
    void announce_code(u64 start, u64 end) const;

    /// Ends the whole process.
    void exit(int status) const;
    /// Does so as a fatal signal would, and tells the user. `cause` may be empty.
    void kill(int signal, const std::string& cause) const;
};

/// Of the system call in progress: "0x10444 (pause+0x8), link register in main".
std::string describe_call(const System& system, const Process& process, const Registers& registers);
/// The same for the current instruction, with its disassembly if it can be fetched.
std::string describe_instruction(const Context& context);

}  // namespace pmusim::process
