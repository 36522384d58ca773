#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cores/privileged_core.hpp"

namespace pmusim {

/// Tells of the first bus faults, and counts them all.
class BusFaultLog {
public:
    explicit BusFaultLog(unsigned cores) : cores_(cores) {}

    u64 count() const { return count_; }

    // `instructions` is the core's total.
    void note_exception(unsigned core, u64 pc, u64 instructions);
    /// Returns an explanation if the core cannot fetch the very vector that
    /// the fault leads to, and so is stuck.
    std::optional<std::string> note(const BusFault& fault, u64 instructions);

private:
    struct CoreHistory {
        // Of the last fetch that failed.
        u64 fetch_pc = never;
        u64 instructions = never;
        // Of the first exception since the core last ran an instruction.
        u64 exception_pc = 0;
        u64 instructions_at_exception = never;
    };

    std::vector<CoreHistory> cores_;
    u64 count_ = 0;
};

}  // namespace pmusim
