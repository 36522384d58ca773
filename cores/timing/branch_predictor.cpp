#include "cores/timing/branch_predictor.hpp"

namespace pmusim {

BranchPredictor::BranchPredictor(const PredictorGeometry& geometry)
    : counters_(geometry.direction_counters, weakly_taken - 1),
      targets_(geometry.target_entries / std::tuple_size_v<TargetSet>),
      counter_mask_(geometry.direction_counters - 1),
      history_mask_(low_mask(geometry.history_bits)),
      target_set_mask_(targets_.size() - 1),
      target_set_bits_(std::popcount(target_set_mask_)),
      return_depth_(geometry.return_stack),
      index_shift_(std::countr_zero(geometry.instruction_alignment)),
      decodes_targets_(geometry.decodes_targets) {}

}  // namespace pmusim
