#pragma once

#include "cores/isa/mips/mips.hpp"
#include "tests/cores/isa/oracle/oracle.hpp"

namespace pmusim::test::oracle {

/// Returns clang's name for the variant's Linux target.
std::string mips_triple(const MipsVariant& variant);

/// This target compares the general registers, HI, LO, the PC, the floating-point registers and FCSR. Each
/// branch gets a delay slot that increments a register of its own.
class MipsTarget : public Target {
public:
    explicit MipsTarget(const MipsVariant& variant) : mips_(variant) {}

    const InstructionSet& instruction_set() const override { return mips_; }
    affine::Format address_format() const override;
    unsigned instruction_alignment(u32 mode) const override;

    Registers random_registers(u32 mode, Random& random) const override;
    u32 adjust(u32 word, const Pattern& pattern, u32 mode, Random& random) const override;
    bool admits(u32 word, const Instruction& instruction) const override;
    Bytes encode(u32 word, unsigned width, u32 mode) const override;
    Bytes breakpoint(u32 mode, u64 variation) const override;

    std::vector<std::string> qemu_command() const override;
    std::vector<std::string> runner_options() const override;
    Bytes pack(const Registers& registers) const override;
    Registers unpack(std::span<const u8> context) const override;
    std::vector<NamedValue> visible_state(const Registers& registers) const override;

private:
    bool is_64_bit() const { return mips_.variant().is_64_bit; }
    template <typename T>
    T in_guest_order(T value) const {
        return mips_.byte_order() == std::endian::big ? swap_bytes(value) : value;
    }
    Bytes bytes_of(std::initializer_list<u32> words) const;

    Mips mips_;
};

}  // namespace pmusim::test::oracle
