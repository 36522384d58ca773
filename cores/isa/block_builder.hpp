#pragma once

#include <span>
#include <vector>

#include "cores/instruction/instruction.hpp"
#include "cores/isa/cpu.hpp"

namespace pmusim {

/// Where a decoder puts its instructions.
///
/// A semantic function is `void(Cpu&, const Op&)`. Each op ends by calling the next, which the compiler turns
/// into a jump, so a block runs with no dispatch loop.
class BlockBuilder {
public:
    /// `code` is what can be fetched from `start` on.
    BlockBuilder(Location start, std::span<const u8> code) : start_pc_(start.pc), next_(start), code_(code) {}

    /// Where the next instruction to begin() stands.
    Location next_location() const { return next_; }

    /// The little-endian value at `offset` bytes into the next instruction. Throws a page fault's Trap if it
    /// cannot be fetched.
    u16 fetch16(unsigned offset = 0) const;
    u32 fetch32(unsigned offset = 0) const;

    /// Starts an instruction. `next_mode` is the mode of the one that follows it in memory.
    Instruction& begin(std::string_view name, u8 size, u32 next_mode = 0);
    /// The instruction last begun, for its decoder to describe.
    Instruction& current() { return instructions_.back(); }

    template <auto Semantics>
    void emit(const Operands& operands = {}) {
        append(&run_then_continue<Semantics>, operands);
    }

    /// The rest of the current instruction runs only if `Predicate`, a `bool(const Cpu&, const Op&)`, holds.
    template <auto Predicate>
    void guard(const Operands& operands = {}) {
        guards_.push_back(ops_.size());
        append(&continue_or_skip<Predicate>, operands);
    }

    /// For a decoder that picks from a table of handlers.
    template <auto Semantics>
    static constexpr OpHandler handler() {
        return &run_then_continue<Semantics>;
    }
    /// The same, but quicker if `Semantics` makes no call whenever `IsSimple`, a `bool(const Cpu&, const
    /// Op&)`, holds: the compiler makes a copy for that case, which saves no registers.
    template <auto Semantics, auto IsSimple>
    static constexpr OpHandler handler() {
        return &run_simply_then_continue<Semantics, IsSimple>;
    }
    void append(OpHandler run, const Operands& operands);

    /// The current instruction, if its guard passes, faults.
    void fault(TrapKind kind, u64 detail = 0);
    /// The current instruction, if its guard passes, is a system call.
    void system_call();

    const std::vector<Instruction>& instructions() const { return instructions_; }
    /// Whether nothing that follows in memory belongs in the same block.
    bool is_complete() const;

    struct Result {
        std::vector<Instruction> instructions;
        /// Ends with end_of_ops().
        std::vector<Op> ops;
        Location end;
    };
    Result finish() &&;

    /// The op that returns to the engine.
    static Op end_of_ops();

private:
    template <auto Semantics>
    [[gnu::noinline]] static void run_then_continue(Cpu& cpu, const Op* op) {
        Semantics(cpu, *op);
        op[1].run(cpu, op + 1);
    }

    template <auto Semantics, auto IsSimple>
    [[gnu::flatten]] static void run_simply_then_continue(Cpu& cpu, const Op* op) {
        if (IsSimple(cpu, *op)) [[likely]] {
            Semantics(cpu, *op);
            op[1].run(cpu, op + 1);
        } else {
            run_then_continue<Semantics>(cpu, op);
        }
    }

    template <auto Predicate>
    static void continue_or_skip(Cpu& cpu, const Op* op) {
        if (Predicate(cpu, *op)) {
            op[1].run(cpu, op + 1);
        } else {
            cpu.mark_skipped(*op);
            op[op->skip].run(cpu, op + op->skip);
        }
    }

    u64 start_pc_;
    Location next_;
    std::span<const u8> code_;
    std::vector<Instruction> instructions_;
    std::vector<Op> ops_;
    std::vector<std::size_t> guards_;
};

}  // namespace pmusim
