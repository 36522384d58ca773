#pragma once

#include <vector>

#include "cores/memory/host_memory_budget.hpp"
#include "cores/memory/maintenance.hpp"
#include "cores/memory/physical_memory.hpp"
#include "cores/timing/access_outcome.hpp"
#include "cores/timing/tag_array.hpp"

namespace pmusim {

class DataCache;

/// SharedMemory is what all cores share: RAM, and the level-2 cache in front of it if there is one.
class SharedMemory {
public:
    SharedMemory(PhysicalMemory& ram, const SharedMemoryTiming& timing, u64 seed)
        : ram_(ram), timing_(timing), l2_(timing.l2.lines, Random(seed, "l2")) {
        if (!timing.has_l2()) {
            timing_.l2_latency = 0;
            timing_.l2_occupancy = 0;
        }
    }

    PhysicalMemory& ram() const { return ram_; }
    const SharedMemoryTiming& timing() const { return timing_; }

    /// Brings a line into the L2, and says whether it was there already.
    bool touch(u64 physical_address, Access access, AccessOutcome& outcome) {
        const bool writes = access == Access::write;
        if (!timing_.has_l2()) {
            outcome.l2_writebacks += writes ? 1 : 0;
            return false;
        }
        const u64 tag = physical_address >> std::countr_zero(timing_.l2.line_bytes);
        if (TagArray::Entry* line = l2_.find(tag)) {
            line->dirty |= writes;
            l2_.use(*line);
            return true;
        }
        outcome.l2_writebacks += l2_.insert({tag, writes}).dirty ? 1 : 0;
        return false;
    }

    void maintain(u64 physical_address, CacheOperation operation) {
        TagArray::Entry* const line =
            timing_.has_l2() ? l2_.find(physical_address / timing_.l2.line_bytes) : nullptr;
        if (line != nullptr && operation == CacheOperation::clean) {
            line->dirty = false;
        } else if (line != nullptr) {
            l2_.remove(*line);
        }
    }
    /// Returns the physical address of the line in that set and way of the L2, if there is one.
    std::optional<u64> address_in(u32 set, u32 way) const {
        const std::optional<u64> tag = l2_.tag_in(set, way);
        return tag ? std::optional(*tag * timing_.l2.line_bytes) : std::nullopt;
    }

    /// Returns the data caches that have been used, and so must be kept coherent.
    std::vector<DataCache*>& data_caches() { return data_caches_; }
    HostMemoryBudget& host_memory() { return host_memory_; }

private:
    PhysicalMemory& ram_;
    SharedMemoryTiming timing_;
    TagArray l2_;
    std::vector<DataCache*> data_caches_;
    HostMemoryBudget host_memory_;
};

}  // namespace pmusim
