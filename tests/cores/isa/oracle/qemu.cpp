#include "tests/cores/isa/oracle/qemu.hpp"

#include <cstring>

#include "base/error.hpp"

namespace pmusim::test::oracle {
namespace {

void append(std::string& input, std::span<const u8> bytes) {
    input.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

u32 in_guest_order(const Target& target, u32 value) {
    return target.instruction_set().byte_order() == std::endian::big ? swap_bytes(value) : value;
}

void append_patch(const Target& target, std::string& input, u64 address, const Bytes& bytes) {
    if (bytes.size() > oracle_patch_capacity) {
        throw Error("a sequence of {} bytes is too long for the runner", bytes.size());
    }
    oracle_patch patch{in_guest_order(target, address), in_guest_order(target, bytes.size())};
    std::ranges::copy(bytes, std::begin(patch.bytes));
    append(input, {reinterpret_cast<const u8*>(&patch), sizeof patch});
}

}  // namespace

Qemu::Qemu(const Target& target) : target_(target) {
    std::vector<std::string> command = target.runner_options();
    command.insert(command.begin(), "clang");
    // The runner lies far above every address that a case may reach.
    command.insert(command.end(), {"-O1", "-ffreestanding", "-nostdlib", "-static", "-fno-pic",
                                   "-fuse-ld=lld", "-Wl,--image-base=0x70000000", "-o", "runner",
                                   source_path("tests/cores/isa/oracle/guests/runner.c")});
    run_checked(scratch_, command);
}

std::vector<Qemu::Outcome> Qemu::run(const std::vector<TestCase>& cases) const {
    std::string input;
    append(input, code_filler(target_));
    for (const TestCase& test_case : cases) {
        append_patch(target_, input, test_case.start.registers.location.pc, test_case.code());
        append_patch(target_, input, test_case.stop.location.pc, test_case.stop.bytes);
        append(input, target_.pack(test_case.start.registers));
        append(input, test_case.start.data);
    }
    std::vector<std::string> command = target_.qemu_command();
    command.push_back(scratch_.path("runner"));
    const std::string output = run_checked(scratch_, command, input).out;

    const std::size_t context_size = target_.pack({}).size();
    const std::size_t record_size = sizeof(int) + context_size + data_area.size;
    if (output.size() != cases.size() * record_size) {
        throw Error("qemu answered {} of {} cases", output.size() / record_size, cases.size());
    }
    std::vector<Outcome> outcomes(cases.size());
    const u8* record = reinterpret_cast<const u8*>(output.data());
    for (Outcome& outcome : outcomes) {
        std::memcpy(&outcome.signal, record, sizeof(int));
        outcome.signal = in_guest_order(target_, outcome.signal);
        outcome.state.registers = target_.unpack({record + sizeof(int), context_size});
        outcome.state.data.assign(record + sizeof(int) + context_size, record + record_size);
        record += record_size;
    }
    return outcomes;
}

}  // namespace pmusim::test::oracle
