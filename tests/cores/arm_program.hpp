#pragma once

#include <map>
#include <string>

#include "tests/cores/bare_core.hpp"

namespace pmusim::test {

/// An ArmProgram is ARMv7 assembly, built by clang, whose global functions can be called on a bare core.
class ArmProgram {
public:
    static constexpr u64 address = 0x10000;
    static constexpr u64 stack_top = 0x800000;
    /// A test may use the RAM from this address up.
    static constexpr u64 data = 0x1000000;

    /// The source starts in ARM state, in unified syntax. `function NAME` begins a function.
    explicit ArmProgram(std::string_view source);

    /// The address of a Thumb function has bit 0 set.
    u64 address_of(const std::string& name) const { return symbols_.at(name); }
    void load(BareCore& core) const { core.write(address, image_); }
    /// Sets the registers for a call that returns to a breakpoint.
    void enter(BareCore& core, const std::string& name, std::initializer_list<u64> arguments = {}) const;
    /// Runs such a call to its end, and gives the events that it caused.
    EventCounts call(BareCore& core, const std::string& name,
                     std::initializer_list<u64> arguments = {}) const;

private:
    std::vector<u8> image_;
    std::map<std::string, u64> symbols_;
};

const InstructionSet& arm32_instruction_set();

}  // namespace pmusim::test
