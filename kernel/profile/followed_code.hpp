#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>

#include "cores/profile/instrumentation.hpp"
#include "kernel/profile/function_table.hpp"

namespace pmusim {

/// Where each CPU is in the code of its task: in which function, and inside which calls. It takes no
/// simulated time.
class FollowedCode {
public:
    /// `routines` must outlive this.
    FollowedCode(const std::vector<KernelSymbol>& routines, std::span<Processor* const> processors);

    /// Sets the registers by which calls are followed. It must come before any task runs.
    void set_call_convention(CallStack::Convention convention) { convention_ = convention; }
    /// Before any program runs.
    void follow_functions();
    /// The calls that a thread is inside already stay unknown.
    void follow_calls();

    const FunctionTable& table() const { return table_; }
    FunctionExtent function_at(unsigned cpu, u64 pc, Level level);
    /// As PERF_SAMPLE_CALLCHAIN has it: innermost first, with a marker before the addresses of each level.
    std::vector<u64> call_chain(unsigned cpu, Interrupted where) const;

    // As TaskObserver has them.
    void forked(unsigned cpu, TaskId parent, TaskId child);
    void executed(unsigned cpu, TaskId task);
    void mapped_code(unsigned cpu, const CodeMapping& mapping);
    void switched_in(unsigned cpu, TaskId task);
    void switched_out(unsigned cpu);
    void exited(unsigned cpu);

private:
    using Mappings = std::vector<CodeMapping>;

    struct Thread {
        CallStack calls;
        /// Shared by the threads of a process.
        std::shared_ptr<Mappings> mappings = std::make_shared<Mappings>();
        u32 tid = 0;
    };

    struct Cpu final : FunctionMap {
        Cpu(Processor& core, FunctionTable& functions) : processor(core), table(functions) {}

        FunctionExtent function_at(u64 pc) override;

        Processor& processor;
        FunctionTable& table;
        /// Null between tasks.
        std::shared_ptr<Thread> thread;
    };

    void run(Cpu& cpu, std::shared_ptr<Thread> thread) const;
    void forget(const std::shared_ptr<Thread>& thread);

    CallStack::Convention convention_;
    FunctionTable table_;
    bool follows_calls_ = false;
    std::deque<Cpu> cpus_;
    /// By thread id.
    std::map<u32, std::shared_ptr<Thread>> threads_;
};

}  // namespace pmusim
