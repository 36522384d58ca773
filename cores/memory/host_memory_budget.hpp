#pragma once

#include <algorithm>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// Something that keeps, in the host's memory, what it could work out again.
class EvictableCache {
public:
    virtual ~EvictableCache() = default;

    virtual u64 remembered_bytes() const = 0;
    virtual void forget() = 0;
};

/// Bounds what all cores of a board remember together, so that one busy core may have it all.
class HostMemoryBudget {
public:
    void add(EvictableCache& member) { members_.push_back(&member); }
    void set_limit(u64 bytes) { limit_ = bytes; }

    /// Every member must be at a point where it can forget.
    void enforce() const {
        u64 total = 0;
        for (const EvictableCache* member : members_) {
            total += member->remembered_bytes();
        }
        if (total > limit_) {
            (*std::ranges::max_element(members_, {}, &EvictableCache::remembered_bytes))->forget();
        }
    }

private:
    std::vector<EvictableCache*> members_;
    /// The least timing memos of eight cores take as much again.
    u64 limit_ = 40 << 20;
};

}  // namespace pmusim
