#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cores/privileged_core.hpp"

namespace pmusim {

/// Reports the first bus faults to the user, and counts all of them.
class BusFaultLog {
public:
    explicit BusFaultLog(unsigned cores) : cores_(cores) {}

    u64 count() const { return count_; }

    // In both of these functions, `instructions` is the number that the core has executed since reset.
    void note_exception(unsigned core, u64 pc, u64 instructions);
    /// Notes a bus fault. Returns an explanation if the core is stuck, because it cannot fetch the exception
    /// vector that the fault leads to.
    std::optional<std::string> note(const BusFault& fault, u64 instructions);

private:
    struct CoreHistory {
        // These two describe the last instruction fetch that failed.
        u64 fetch_pc = never;
        u64 instructions = never;
        // These two describe the first exception since the core last executed an instruction.
        u64 exception_pc = 0;
        u64 instructions_at_exception = never;
    };

    std::vector<CoreHistory> cores_;
    u64 count_ = 0;
};

}  // namespace pmusim
