#pragma once

#include "cores/memory/physical_memory.hpp"
#include "cores/timing/access_outcome.hpp"
#include "cores/timing/tag_array.hpp"

namespace pmusim {

/// RAM and the level-2 cache in front of it, if there is one, which all cores use.
class SharedMemory {
public:
    SharedMemory(PhysicalMemory& ram, const SharedMemoryTiming& timing, u64 seed)
        : ram_(ram), timing_(timing), l2_(timing.l2.lines, Random(seed, "l2")) {
        if (!timing.has_l2()) {
            timing_.l2_latency = 0;
        }
    }

    PhysicalMemory& ram() const { return ram_; }
    const SharedMemoryTiming& timing() const { return timing_; }

    /// Brings a line into the L2, and says whether it was there already.
    bool touch(u64 physical_address, Access access, AccessOutcome& outcome) {
        if (!timing_.has_l2()) {
            return false;
        }
        const u64 tag = physical_address >> std::countr_zero(timing_.l2.line_bytes);
        const bool writes = access == Access::write;
        if (TagArray::Entry* line = l2_.find(tag)) {
            line->dirty |= writes;
            l2_.use(*line);
            return true;
        }
        outcome.l2_writebacks += l2_.insert({tag, writes}).dirty ? 1 : 0;
        return false;
    }

private:
    PhysicalMemory& ram_;
    SharedMemoryTiming timing_;
    TagArray l2_;
};

}  // namespace pmusim
