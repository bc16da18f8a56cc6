// Advances the strong encounters of a star cluster by a limited number of integration steps in each
// step of the cluster. This portable form does so within the step. cuda/encounter_stream.hpp
// specialises it to work in the background, and so an encounter there ends one step later.
#pragma once

#include <ergodyn/engines/few_body.hpp>
#include <ergodyn/models/cluster/detail/objects.hpp>

namespace ergodyn::detail::cluster {

/// A step that has encounters calls the three functions in this order.
template <class Space>
class EncounterIntegrator {
 public:
  EncounterIntegrator(const Space& space, Index steps) : space_(space), steps_(steps) {}

  /// The results of the last `advance_in_background` by slot, or null if this form has none.
  const Encounter* advanced_in_background() const { return nullptr; }

  /// Advances the encounters in all `slots` in place, unless this form works in the background.
  void advance_now(ActiveEncounter* encounters, Index slots,
                   const EncounterAccuracy& accuracy) const {
    for_each_irregular<few_body::block_size>(
        space_, "ergodyn::cluster::encounters", slots,
        few_body::AdvanceEncounters{&encounters->encounter, sizeof(ActiveEncounter), accuracy,
                                    steps_});
  }

  /// If this form works in the background, starts on the `count` slots of the list `unfinished`.
  /// Both arrays must stay as they are until `advanced_in_background` is called.
  void advance_in_background(const ActiveEncounter* /*encounters*/, Index /*slots*/,
                             const int* /*unfinished*/, int /*count*/,
                             const EncounterAccuracy& /*accuracy*/) const {}

 private:
  Space space_;
  Index steps_;
};

}  // namespace ergodyn::detail::cluster
