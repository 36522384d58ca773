#pragma once

#include <bit>
#include <span>
#include <string>

#include "cores/instruction/registers.hpp"

namespace pmusim {

class BlockBuilder;

/// A decoder with its semantics. The engine, the timing and fast-forward know an instruction set only as
/// this.
class InstructionSet {
public:
    virtual ~InstructionSet() = default;

    /// Adds the next instruction to the block, or a branch together with its delay slot. What does not decode
    /// becomes an instruction that faults.
    virtual void decode(BlockBuilder& block) const = 0;
    /// The most bytes that one call of decode() fetches.
    virtual unsigned longest_fetch() const = 0;
    /// Of data in memory.
    virtual std::endian byte_order() const = 0;
    /// The instruction at the start of `code` as assembly text, for messages.
    virtual std::string disassemble(Location location, std::span<const u8> code) const = 0;
};

}  // namespace pmusim
