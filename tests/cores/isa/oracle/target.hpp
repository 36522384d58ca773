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

/// All that the harness knows of an instruction set.
class Target {
public:
    virtual ~Target() = default;

    virtual const InstructionSet& instruction_set() const = 0;
    /// How an address fills an integer register.
    virtual affine::Format address_format() const = 0;
    virtual unsigned instruction_alignment(u32 mode) const = 0;

    /// A valid state in a table's mode. Any mixture of the slots of two such states must be valid too.
    virtual Registers random_registers(u32 mode, Random& random) const = 0;
    /// Evens out a random word, before a table's constraint sees it.
    virtual u32 adjust(u32 word, const Pattern& pattern, u32 mode, Random& random) const = 0;
    /// False for what is unpredictable where it stands.
    virtual bool admits(u32 word, const Instruction& instruction) const = 0;
    virtual Bytes encode(u32 word, unsigned width, u32 mode) const = 0;
    /// An instruction that always traps. Its immediate, if any, is taken from `variation`.
    virtual Bytes breakpoint(u32 mode, u64 variation) const = 0;

    /// The emulator and its options.
    virtual std::vector<std::string> qemu_command() const = 0;
    /// Clang's options for the runner: the target, and the header that gives it `struct context`.
    virtual std::vector<std::string> runner_options() const = 0;
    /// Between registers and the runner's `struct context`.
    virtual Bytes pack(const Registers& registers) const = 0;
    virtual Registers unpack(std::span<const u8> context) const = 0;
    /// What is compared, under the manual's names.
    virtual std::vector<NamedValue> visible_state(const Registers& registers) const = 0;
};

}  // namespace pmusim::test::oracle
