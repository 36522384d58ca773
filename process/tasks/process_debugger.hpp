#pragma once

namespace pmusim::process {

struct Process;
struct Task;

/// Is told of the moments at which a debugger may stop a process. No call takes simulated time.
class ProcessDebugger {
public:
    virtual ~ProcessDebugger() = default;

    /// The task is about to run a program from its start.
    virtual void began_program(Task& task) = 0;
    /// The task is about to act on the signal. Returns whether it may; if not, the signal is dropped.
    virtual bool passes_signal(Task& task, int signal) = 0;
    virtual void ended(const Process& process) = 0;
};

}  // namespace pmusim::process
