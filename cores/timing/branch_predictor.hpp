#pragma once

#include <vector>

#include "cores/timing/parameters.hpp"

namespace pmusim {

/// What the predictor needs to know of a branch instruction.
struct BranchSite {
    u64 pc = 0;
    u64 return_address = 0;
    Branch::Kind kind = Branch::Kind::none;
    bool conditional = false;
    bool immediate = false;
};

/// Two-bit counters indexed by address and global history, a two-way cache of targets, and a return stack.
/// With no bits of history it is a bimodal predictor.
class BranchPredictor {
public:
    /// Equal fingerprints mean equal predictors.
    struct Fingerprint {
        u64 table_changes = 0;
        u32 history = 0;
        u32 top = 0;
        std::array<u64, PredictorGeometry::max_return_stack> returns{};

        bool operator==(const Fingerprint&) const = default;
    };

    explicit BranchPredictor(const PredictorGeometry& geometry);

    /// Predicts, learns from what happened, and says whether the prediction was wrong.
    bool mispredicts(const BranchSite& site, bool taken, u64 target) {
        const bool wrong_direction = site.conditional && mispredicts_direction(site.pc, taken);
        if (!taken) {
            return wrong_direction;
        }
        if (site.kind == Branch::Kind::function_return) {
            return pop_return() != target || wrong_direction;
        }
        if (site.kind == Branch::Kind::call) {
            push_return(site.return_address);
        }
        const bool has_target = (site.immediate && decodes_targets_) || knows_target(site.pc, target);
        return !has_target || wrong_direction;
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

    u64 index_bits(u64 pc) const { return pc >> index_shift_; }

    bool mispredicts_direction(u64 pc, bool taken) {
        u8& counter = counters_[(index_bits(pc) ^ state_.history) & counter_mask_];
        const bool wrong = (counter >= weakly_taken) != taken;
        if (counter != (taken ? strongly_taken : 0)) {
            counter += taken ? 1 : -1;
            ++state_.table_changes;
        }
        state_.history = (state_.history << 1 | (taken ? 1 : 0)) & history_mask_;
        return wrong;
    }

    bool knows_target(u64 pc, u64 target) {
        if (targets_.empty()) {
            return false;
        }
        const u64 index = index_bits(pc);
        TargetSet& set = targets_[(index ^ (index >> target_set_bits_)) & target_set_mask_];
        Target& entry = set[set[0].pc == pc ? 0 : 1];
        if (entry.pc == pc && entry.target == target) {
            return true;
        }
        if (entry.pc == pc) {
            entry.target = target;
        } else {
            set = {Target{pc, target}, set[0]};
        }
        ++state_.table_changes;
        return false;
    }

    void push_return(u64 address) {
        state_.top = state_.top + 1 == return_depth_ ? 0 : state_.top + 1;
        state_.returns[state_.top] = address;
    }

    u64 pop_return() {
        const u64 address = state_.returns[state_.top];
        state_.top = (state_.top == 0 ? return_depth_ : state_.top) - 1;
        return address;
    }

    std::vector<u8> counters_;
    std::vector<TargetSet> targets_;
    u32 counter_mask_;
    u32 history_mask_;
    u32 target_set_mask_;
    u32 target_set_bits_;
    u32 return_depth_;
    u32 index_shift_;
    bool decodes_targets_;
    Fingerprint state_;
};

}  // namespace pmusim
