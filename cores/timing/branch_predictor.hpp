#pragma once

#include <vector>

#include "cores/timing/parameters.hpp"

namespace pmusim {

/// A BranchSite is what the predictor needs to know of a branch instruction.
struct BranchSite {
    u64 pc = 0;
    u64 return_address = 0;
    Branch::Kind kind = Branch::Kind::none;
    bool conditional = false;
    bool immediate = false;
};

/// The predictor has two-bit counters that are indexed by address and global history (gshare), a two-way
/// branch target buffer, and a return stack. With no bits of history it is a bimodal predictor.
class BranchPredictor {
public:
    /// If a predictor has the same fingerprint at two times, its whole state is the same at both.
    struct Fingerprint {
        u64 table_changes = 0;
        u32 history = 0;
        u32 top = 0;
        std::array<u64, PredictorGeometry::max_return_stack> returns{};

        bool operator==(const Fingerprint&) const = default;
    };

    explicit BranchPredictor(const PredictorGeometry& geometry);

    /// An Index says where a site is looked up. It depends only on the site, so it can be computed in
    /// advance.
    struct Index {
        u32 counter = 0;
        u32 target_set = 0;
        /// The instruction itself gives the target in time.
        bool is_decoded = false;
    };
    Index index_of(const BranchSite& site) const;

    /// Predicts, learns from what happened, and says whether the prediction was wrong.
    bool mispredicts(const BranchSite& site, bool taken, u64 target);

    /// Returns whether the predictor already knows the target of a jump or call that was taken.
    bool has_target(Index index, u64 pc, u64 target) const {
        if (index.is_decoded) {
            return true;
        }
        const TargetSet& set = targets_[index.target_set];
        const Target& entry = set[set[0].pc == pc ? 0 : 1];
        return entry.pc == pc && entry.target == target;
    }

    /// Returns whether learning the site's target would evict no other site's.
    bool has_site(Index index, u64 pc) const {
        const TargetSet& set = targets_[index.target_set];
        return index.is_decoded || !caches_targets_ || set[0].pc == pc || set[1].pc == pc;
    }

    /// Does the rest of mispredicts(), for a branch that needs no target or for which has_target() is true.
    bool mispredicts_otherwise(const BranchSite& site, Index index, bool taken, u64 target) {
        const bool wrong_direction = site.conditional && mispredicts_direction(index, taken);
        if (taken && site.kind == Branch::Kind::function_return) {
            return pop_return() != target || wrong_direction;
        }
        if (taken && site.kind == Branch::Kind::call) {
            push_return(site.return_address);
        }
        return wrong_direction;
    }

    const Fingerprint& fingerprint() const { return state_; }

private:
    static constexpr u8 weakly_taken = 2;
    static constexpr u8 strongly_taken = 3;

    struct Target {
        u64 pc = ~u64{0};
        u64 target = 0;
    };
    /// The newer entry is first.
    using TargetSet = std::array<Target, 2>;

    // This function does not branch on the counter, because the host could not predict that branch.
    bool mispredicts_direction(Index index, bool taken) {
        const u32 history = state_.history;
        state_.history = (history << 1 | (taken ? 1 : 0)) & history_mask_;
        u16& counter = counters_[(index.counter ^ history) & counter_mask_];
        const u64 steps_from_sure = taken ? strongly_taken - counter : counter;
        const u64 moves = (steps_from_sure + strongly_taken) / (strongly_taken + 1);
        state_.table_changes += moves;
        counter = taken ? counter + moves : counter - moves;
        return steps_from_sure >= weakly_taken;
    }

    void learn_target(Index index, u64 pc, u64 target);

    void push_return(u64 address) {
        state_.top = state_.top + 1 == return_depth_ ? 0 : state_.top + 1;
        state_.returns[state_.top] = address;
    }

    u64 pop_return() {
        const u64 address = state_.returns[state_.top];
        state_.top = (state_.top == 0 ? return_depth_ : state_.top) - 1;
        return address;
    }

    /// The counters are not bytes, because the compiler must assume that a store to a byte can change any
    /// object.
    std::vector<u16> counters_;
    /// A core without a branch target buffer has one set here, which stays empty.
    std::vector<TargetSet> targets_;
    u32 counter_mask_;
    u32 history_mask_;
    u32 target_set_mask_;
    u32 target_set_bits_;
    u32 return_depth_;
    u32 index_shift_;
    bool decodes_targets_;
    bool caches_targets_;
    Fingerprint state_;
};

}  // namespace pmusim
