#include "sim/boot/bus_fault_log.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/log.hpp"

namespace pmusim {
namespace {

constexpr u64 most_lines = 100;
/// The verbs are in the order of Access.
constexpr std::array verbs = {"reads", "writes", "fetches from"};

}  // namespace

void BusFaultLog::note_exception(unsigned core, u64 pc, u64 instructions) {
    if (std::exchange(cores_[core].instructions_at_exception, instructions) != instructions) {
        cores_[core].exception_pc = pc;
    }
}

std::optional<std::string> BusFaultLog::note(const BusFault& fault, u64 instructions) {
    if (fault.access == Access::execute) {
        CoreHistory& core = cores_[fault.core];
        const bool has_run_since = std::exchange(core.instructions, instructions) != instructions;
        const bool is_same_place = std::exchange(core.fetch_pc, fault.pc) == fault.pc;
        if (is_same_place && !has_run_since) {
            return fmt::format(
                "CPU {} took an exception at PC {:#x}, and its vectors are not in memory; set VBAR to a "
                "vector "
                "table to see why",
                fault.core, core.exception_pc);
        }
    }
    if (++count_ <= most_lines) {
        tell_user("bus fault: CPU {} {} {:#x} at PC {:#x}, and nothing answers there", fault.core,
                  verbs.at(static_cast<std::size_t>(fault.access)), fault.physical_address, fault.pc);
    } else if (count_ == most_lines + 1) {
        tell_user("further bus faults are only counted");
    }
    return std::nullopt;
}

}  // namespace pmusim
