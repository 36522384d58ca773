#include "process/tasks/pmu_access.hpp"

#include "kernel/perf/perf_core.hpp"

namespace pmusim::process {
namespace {

/// Returns the four bytes at the program counter, or nothing if they cannot be fetched.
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
    return word;
}

}  // namespace

std::optional<std::string> explain_refused_pmu_access(const Context& context) {
    const ProcessSettings& settings = context.globals.settings;
    const std::optional<u32> word = current_instruction(context);
    const std::optional<PmuAccess> access =
        word ? context.abi().pmu_access_of(*word, context.registers().location) : std::nullopt;
    if (!access) {
        return std::nullopt;
    }
    switch (*access) {
    case PmuAccess::user_register:
        if (const PerfCore* perf = context.globals.perf;
            !settings.pmu_user_access && perf != nullptr && perf->settings().driver.user_access) {
            return "kernel.perf_user_access lets a task only read the counters, and only while it has an "
                   "event with the rdpmc bit on the PMU";
        }
        return settings.pmu_user_access ? "an access to a register that this PMU lacks or does not allow, or "
                                          "after idle has reset the PMU"
                                        : "user access to the PMU is off, as under a stock kernel; switch it "
                                          "on with --set board.pmu.user_access=true";
    case PmuAccess::kernel_register:
        return "only the kernel may use this register of the PMU; --set board.pmu.user_access=true switches "
               "user access on for the others";
    case PmuAccess::mips_counter:
        return "user access to the PMU is off, and a MIPS core cannot switch it on; use perf_event_open";
    case PmuAccess::mips_count:
        return "user access to coprocessor 0 is off; `rdhwr` of register 2 reads the cycle count";
    }
    return std::nullopt;
}

}  // namespace pmusim::process
