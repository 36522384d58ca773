#pragma once

#include <string>
#include <vector>

#include "base/random.hpp"
#include "cores/instruction/instruction.hpp"
#include "cores/instruction/instruction_set.hpp"
#include "cores/isa/encoding.hpp"

namespace pmusim::test::oracle {

using Bytes = std::vector<u8>;

struct NamedValue {
    std::string name;
    u64 value = 0;
};

/// A target tells the harness all that it needs to know about an instruction set.
class Target {
public:
    virtual ~Target() = default;

    virtual const InstructionSet& instruction_set() const = 0;
    /// Returns how an address fills an integer register.
    virtual affine::Format address_format() const = 0;
    virtual unsigned instruction_alignment(u32 mode) const = 0;

    /// Returns a valid state in a table's mode. Any mixture of the slots of two such states must be valid
    /// too.
    virtual Registers random_registers(u32 mode, Random& random) const = 0;
    /// Adjusts the distribution of random words, before a table's constraint sees them.
    virtual u32 adjust(u32 word, const Pattern& pattern, u32 mode, Random& random) const = 0;
    /// Returns false for a word that is unpredictable at its location.
    virtual bool admits(u32 word, const Instruction& instruction) const = 0;
    virtual Bytes encode(u32 word, unsigned width, u32 mode) const = 0;
    /// Returns an instruction that always traps. Its immediate, if any, is taken from `variation`.
    virtual Bytes breakpoint(u32 mode, u64 variation) const = 0;

    /// Returns the emulator and its options.
    virtual std::vector<std::string> qemu_command() const = 0;
    /// Returns clang's options for the runner: the target, and the header that gives it `struct context`.
    virtual std::vector<std::string> runner_options() const = 0;
    /// These two convert between registers and the runner's `struct context`.
    virtual Bytes pack(const Registers& registers) const = 0;
    virtual Registers unpack(std::span<const u8> context) const = 0;
    /// Returns the values that are compared, under the manual's names.
    virtual std::vector<NamedValue> visible_state(const Registers& registers) const = 0;
};

}  // namespace pmusim::test::oracle
