#include "process/tasks/pmu_access.hpp"

#include <algorithm>
#include <array>

#include "cores/isa/arm32/state.hpp"

namespace pmusim::process {
namespace {

enum class Target : u8 { user_register, kernel_register, mips_counter, mips_count };

struct Encoding {
    /// The start of the instruction set's name.
    std::string_view instruction_set;
    u32 mask;
    u32 value;
    Target target;
};

/// The first row that matches counts.
constexpr auto encodings = std::to_array<Encoding>({
    // MRC and MCR p15, 0, Rt, c9, CRm, op2
    {"arm32", 0x0fff0fff, 0x0e090f1e, Target::kernel_register},  // a write of PMUSERENR
    {"arm32", 0x0fef0fff, 0x0e090f3e, Target::kernel_register},  // PMINTENSET
    {"arm32", 0x0fef0fff, 0x0e090f5e, Target::kernel_register},  // PMINTENCLR
    {"arm32", 0x0fef0f1e, 0x0e090f1c, Target::user_register},    // c12 and c13
    // MRS and MSR
    {"arm64", 0xffffffe0, 0xd51b9e00, Target::kernel_register},  // a write of PMUSERENR_EL0
    {"arm64", 0xffdfff00, 0xd5189e00, Target::kernel_register},  // PMINTENSET_EL1 and PMINTENCLR_EL1
    {"arm64", 0xffdffc00, 0xd51b9c00, Target::user_register},    // S3_3_C9_C12 to C15
    {"arm64", 0xffdff800, 0xd51be800, Target::user_register},    // PMEVCNTR<n>_EL0 and PMEVTYPER<n>_EL0
    // MFC0, DMFC0, MTC0 and DMTC0, and RDHWR of release 6's performance counter
    {"mips", 0xff40fff8, 0x4000c800, Target::mips_counter},
    {"mips", 0xffe0fe3f, 0x7c00203b, Target::mips_counter},
    {"mips", 0xffc0fff8, 0x40004800, Target::mips_count},
});

/// Empty if four bytes cannot be fetched.
std::optional<u32> current_instruction(const Context& context) {
    const Location location = context.registers().location;
    const std::vector<u8> code = fetch_code(context.process().space, location.pc, sizeof(u32));
    if (code.size() < sizeof(u32)) {
        return std::nullopt;
    }
    u32 word = 0;
    const bool is_big_endian = context.abi().data_model().byte_order == std::endian::big;
    for (unsigned index = 0; index < sizeof word; ++index) {
        word = word << 8 | code[is_big_endian ? index : sizeof word - 1 - index];
    }
    if (context.system.settings.instruction_set != "arm32" || (location.mode & arm32::mode::thumb) == 0) {
        return word;
    }
    // Thumb has the same encoding with the condition "always", in two halfwords of which the high one is
    // first.
    constexpr u32 always = 0xe;
    word = std::rotl(word, 16);
    return word >> 28 == always ? std::optional(word) : std::nullopt;
}

}  // namespace

std::optional<std::string> explain_refused_pmu_access(const Context& context) {
    const ProcessSettings& settings = context.system.settings;
    const std::optional<u32> word = current_instruction(context);
    const auto* row = std::ranges::find_if(encodings, [&](const Encoding& encoding) {
        return word && settings.instruction_set.starts_with(encoding.instruction_set) &&
               (*word & encoding.mask) == encoding.value;
    });
    if (row == encodings.end()) {
        return std::nullopt;
    }
    switch (row->target) {
    case Target::user_register:
        return settings.pmu_user_access ? "an access to a register that this PMU lacks or does not allow"
                                        : "user access to the PMU is off, as under a stock kernel; switch it "
                                          "on with --set board.pmu.user_access=true";
    case Target::kernel_register:
        return "only the kernel may use this register of the PMU; --set board.pmu.user_access=true switches "
               "user access on for the others";
    case Target::mips_counter:
        return "user access to the PMU is off, and a MIPS core cannot switch it on; use perf_event_open";
    case Target::mips_count:
        return "user access to coprocessor 0 is off; `rdhwr` of register 2 reads the cycle count";
    }
    return std::nullopt;
}

}  // namespace pmusim::process
