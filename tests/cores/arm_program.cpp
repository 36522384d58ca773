#include "tests/cores/arm_program.hpp"

#include <sstream>

#include "base/error.hpp"
#include "cores/isa/arm32/arm32.hpp"
#include "cores/isa/arm32/common/state.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

constexpr std::string_view prologue = R"(
    .syntax unified; .arch armv7-a; .fpu neon; .arm; .text
    .macro function name
    .balign 64; .global \name; .type \name, %function
\name:
    .endm
    function returned
    bkpt
)";

}  // namespace

ArmProgram::ArmProgram(std::string_view source) {
    const Scratch scratch;
    scratch.write("program.s", fmt::format("{}{}\n", prologue, source));
    scratch.write(
        "program.ld",
        fmt::format("SECTIONS {{ .text {} : {{ *(.text) }} /DISCARD/ : {{ *(.ARM.exidx*) }} }}", address));
    run_checked(scratch, {"clang", "--target=armv7a-linux-gnueabihf", "-c", "program.s"});
    const CommandResult map = run_checked(scratch, {"ld.lld", "-T", "program.ld", "--oformat=binary",
                                                    "--print-map", "-o", "image", "program.o"});
    const std::string image = read_file(scratch.path("image"));
    image_.assign(image.begin(), image.end());

    // A line of the map is: address, load address, size, alignment, name.
    std::istringstream lines(map.out);
    for (std::string line; std::getline(lines, line);) {
        u64 value = 0;
        u64 ignored = 0;
        std::string name;
        if (std::istringstream(line) >> std::hex >> value >> ignored >> ignored >> ignored >> name) {
            symbols_[name] = value;
        }
    }
}

void ArmProgram::enter(BareCore& core, const std::string& name, std::initializer_list<u64> arguments) const {
    Registers& registers = core.registers();
    registers = {.location = arm32::interworking_location(address_of(name))};
    std::ranges::copy(arguments, registers.slots.begin());
    registers.slots[arm32::sp] = stack_top;
    registers.slots[arm32::lr] = address_of("returned");
}

EventCounts ArmProgram::call(BareCore& core, const std::string& name,
                             std::initializer_list<u64> arguments) const {
    const EventCounts before = core.events();
    enter(core, name, arguments);
    if (core.run_to_trap().kind != TrapKind::breakpoint) {
        throw Error("{} trapped at {:#x}", name, core.registers().location.pc);
    }
    EventCounts caused = core.events();
    caused.subtract(before);
    return caused;
}

const InstructionSet& arm32_instruction_set() {
    static const Arm32 instruction_set;
    return instruction_set;
}

}  // namespace pmusim::test
