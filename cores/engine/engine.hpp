#pragma once

#include "cores/engine/block_runner.hpp"
#include "cores/engine/engine_kind.hpp"
#include "cores/engine/loop_proof.hpp"
#include "cores/engine/slice.hpp"

namespace pmusim {

class CoreDebugger;

struct EngineSettings {
    EngineKind kind = EngineKind::automatic;
    CoreTiming timing;
    u64 seed = 1;
    unsigned core = 0;
};

/// Executes and times a core's instructions, and keeps its event totals.
class Engine : private EvictableCache {
public:
    Engine(const EngineSettings& settings, SharedMemory& shared, SystemRegisters& system_registers);

    Registers& registers() { return cpu_; }
    Cpu& cpu() { return cpu_; }
    EventTotals& totals() { return totals_; }
    const EventTotals& totals() const { return totals_; }
    Instrumentation& probe() { return probe_; }
    MemorySystem& memory() { return memory_; }
    DataPort& data_port() { return cpu_.memory; }
    void set_instruction_set(const InstructionSet& instruction_set);
    /// From now on, an emulated instruction's trap is taken within run(), at this cost to the kernel's
    /// totals, whenever the slice outlasts it.
    void set_emulation(const Emulation& emulation);
    const Emulation& emulation() const { return emulation_; }
    /// Call it again, at any time, when the debugger follows other code or accesses than before.
    void set_debugger(CoreDebugger& debugger);

    /// Runs up to and including the first instruction with which `cycles` have passed or an allowance is used
    /// up, or the first taken branch by which `turn` cycles have passed. It stops sooner at a trap, and
    /// before and after a synchronising instruction, which it runs only as the first of a core that is in
    /// step.
    std::optional<Trap> run(u64 cycles, const Budget& budget, u64 turn = never, bool in_step = true);
    /// Another turn of a run() that only the end of its turn has stopped.
    std::optional<Trap> run_on(u64 turn, bool in_step);
    /// Whether the last run() used up its cycles or an allowance.
    bool has_reached_limit() const { return slice_.has_reached_limit(); }
    /// Runs one instruction, or a branch and its delay slot.
    std::optional<Trap> step();
    /// Drains the pipeline and closes the exclusive monitor.
    void take_exception();

    struct Stepped {
        FunctionId function = 0;
        u64 pc = 0;
    };
    /// If run() has used up an allowance, the instruction that did so.
    Stepped last_stepped() const { return last_stepped_; }

    /// For tests and benchmarks; no result depends on it.
    u64 fast_forwarded_instructions() const { return fast_forwarded_instructions_; }

private:
    /// An instruction in the middle of a block.
    struct Place {
        Block* block = nullptr;
        unsigned index = 0;
    };

    /// The loop that `proof_` is about, and what its timing rests on.
    struct ProvedLoop {
        Block* head = nullptr;
        PipelineState pipeline = 0;
        BranchPredictor::Fingerprint predictor;
        u64 memory_changes = 0;
        /// One iteration.
        EventCounts events;
        std::vector<Tally> parts;
        /// The core's, after the observed iteration, and how many iterations were proved from there.
        u64 instructions = 0;
        u64 iterations = 0;
        /// Visits to the head since it last found the loop as it was proved.
        u64 failed_visits = 0;
    };

    u64 remembered_bytes() const override { return blocks_.bytes() + memo_.bytes() - least_memo_bytes(); }
    u64 least_memo_bytes() const;
    void forget() override;
    void drop_blocks_if_stale();
    std::optional<Trap> run_slice();
    /// Null, with the trap noted, if the fetch faults.
    Block* next_block();
    void stop(const Trap& trap);
    void account(const Tally& tally, u64 times);
    void account_emulations(u64 count);

    /// False, with nothing done, if the slice is too near its end.
    bool run_blocks(Block& first);
    void finish_block(const BlockRunner::Unfinished& unfinished);

    // stepping.cpp
    /// Steps through the rest of the block in which the last slice ended, if that is where the core is.
    bool resume_block();
    /// The instructions before `fetched` are not fetched again.
    void step_block(Block& block, unsigned first = 0, unsigned fetched = 0);
    /// False if it faulted.
    bool execute_group(const Block& block, unsigned first, unsigned end, unsigned fetched);
    void execute_alone(const Block& block, unsigned index);
    void time_group(const Block& block, unsigned first, unsigned end);
    void account_steps(const Block& block);

    // debugging.cpp
    void mark_if_debugged(Block& block) const;
    /// False, with nothing run, if the debugger does not follow the next instruction.
    bool step_for_debugger();

    // fast_forward.cpp
    void fast_forward(Block& head);
    enum class Observation : u8 { steady, unsteady, cut_short };
    Observation observe_iteration(Block& head);
    bool timing_is_as_proved();
    u64 instructions_since_proof();
    void revisit_loop();
    void skip_iterations(u64 proved);

    EngineSettings settings_;
    HostMemoryBudget& host_memory_;
    u64 bytes_last_seen_ = 0;
    MemorySystem memory_;
    std::unique_ptr<Pipeline> pipeline_;
    BranchPredictor predictor_;
    Emulation emulation_;
    TimingMemo memo_;
    EventTotals totals_;
    Slice slice_{totals_};
    std::optional<Trap> trap_;
    Instrumentation probe_{totals_};
    BlockCache blocks_;
    BlockRunner cpu_;

    /// The events of instructions of one block that have been stepped, and are not in the totals yet.
    SmallEventCounts steps_;
    Stepped last_stepped_;
    Place left_off_;
    std::vector<Op> lone_ops_;

    CoreDebugger* debugger_ = nullptr;
    bool debugger_has_changed_ = false;

    LoopTrace trace_;
    LoopProof proof_;
    ProvedLoop loop_;
    bool tracing_ = false;
    u64 fast_forwarded_instructions_ = 0;
};

}  // namespace pmusim
