#pragma once

#include <span>
#include <vector>

#include "cores/instruction/instruction.hpp"
#include "cores/isa/cpu.hpp"

namespace pmusim {

/// A decoder adds the instructions of a block, and their ops, to this builder.
///
/// A semantic function is `void(Cpu&, const Op&)`. Each op ends by calling the next, which the compiler turns
/// into a jump, so a block runs with no dispatch loop.
class BlockBuilder {
public:
    /// `code` holds the bytes that can be fetched from `start` onwards.
    BlockBuilder(Location start, std::span<const u8> code) : start_pc_(start.pc), next_(start), code_(code) {}

    /// Returns the location that the next call of begin() will give its instruction.
    Location next_location() const { return next_; }

    /// Returns the little-endian value at `offset` bytes into the next instruction. Throws a page fault's
    /// Trap if it cannot be fetched.
    u16 fetch16(unsigned offset = 0) const;
    u32 fetch32(unsigned offset = 0) const;

    /// Starts an instruction. `next_mode` is the mode of the one that follows it in memory.
    Instruction& begin(std::string_view name, u8 size, u32 next_mode = 0);
    /// Returns the instruction that was begun last, so that its decoder can describe it.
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

    /// Returns the handler that emit() would use, for a decoder that chooses among several and calls
    /// append().
    template <auto Semantics>
    static constexpr OpHandler handler() {
        return &run_then_continue<Semantics>;
    }
    /// Returns a handler with a fast path. `HitsFastPath` is a `bool(const Cpu&, const Op&)`, and `Semantics`
    /// must call no function while it holds. The compiler makes a copy of `Semantics` for that case, which
    /// need not save any host registers.
    template <auto Semantics, auto HitsFastPath>
    static constexpr OpHandler handler() {
        return &run_fast_path_then_continue<Semantics, HitsFastPath>;
    }
    void append(OpHandler run, const Operands& operands);

    /// Makes the current instruction fault, if its guard passes.
    void fault(TrapKind kind, u64 detail = 0);
    /// Makes the current instruction a system call, if its guard passes.
    void system_call();

    const std::vector<Instruction>& instructions() const { return instructions_; }
    /// Returns true if the block must end after the current instruction.
    bool is_complete() const;

    struct Result {
        std::vector<Instruction> instructions;
        /// The last op is end_of_ops().
        std::vector<Op> ops;
        Location end;
    };
    Result finish() &&;

    /// Returns the op that ends a chain of ops and goes back to the engine.
    static Op end_of_ops();

private:
    template <auto Semantics>
    [[gnu::noinline]] static void run_then_continue(Cpu& cpu, const Op* op) {
        Semantics(cpu, *op);
        op[1].run(cpu, op + 1);
    }

    template <auto Semantics, auto HitsFastPath>
    [[gnu::flatten]] static void run_fast_path_then_continue(Cpu& cpu, const Op* op) {
        if (HitsFastPath(cpu, *op)) [[likely]] {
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
