// The limit that stellar mass loss puts on a cluster's time step. Times are in Myr.
//
// The limit follows the loss of the last steps. That cannot foresee a sudden loss, as when stars of
// equal mass all become giants. So the lives of a sample of the stars are worked out at the start,
// and a step may pass only a small part of that sample's loss.
#pragma once

#include <ergodyn/models/cluster/detail/storage.hpp>
#include <ergodyn/models/cluster/stellar/detail/star_record.hpp>

#include <algorithm>

namespace ergodyn::detail::cluster {

/// The mass that a star loses at one time, in solar masses.
struct MassDrop {
  double time;
  double mass;
};

/// Kernel: lists the first `max_drops` updates of the k-th star of the sample, as a single star.
template <class Model>
struct ForecastMassLoss {
  static constexpr Index max_drops = 512;

  Objects objects;
  Index stride;  ///< between the objects of the sample
  const StarRecord* records;
  MassDrop* drops;  ///< zeroed
  double* masses;   ///< of the sample's stars at the start
  Model model;

  KOKKOS_FUNCTION void operator()(Index k) const {
    StarRecord star = records[objects(k * stride, id)];
    masses[k] = star.mass;
    for (Index n = 0; n < max_drops && !is_remnant(star.type); ++n) {
      const StellarState state = model(star.initial_mass, star.next_age);
      if (state.mass < star.mass)
        drops[k * max_drops + n] = {star.next_update(), star.mass - state.mass};
      star.mass = math::min(star.mass, state.mass);
      star.type = state.type;
      star.next_age = state.next_age;
    }
  }
};

/// Gives the longest next step. Call `forecast` once at the start, and `adapt` after every step.
class StepLimit {
 public:
  /// Works out the times by which the sample has lost each further 0.25% of its mass.
  template <class Space, class Model>
  void forecast(const Storage<Space>& storage, const StarRecord* records, const Model& model) {
    constexpr const char* label = "ergodyn::cluster::evolution";
    constexpr Index max_sample = 256;
    constexpr double share = 2.5e-3;
    const Index sample = std::min(max_sample, storage.count);
    const auto drops =
        zeros<MassDrop>(storage.space, label, sample * ForecastMassLoss<Model>::max_drops);
    const auto masses = allocate<double>(storage.space, label, sample);
    for_each_irregular<32>(storage.space, label, sample,
                           ForecastMassLoss<Model>{storage.objects(), storage.count / sample,
                                                   records, drops.data(), masses.data(), model});
    double total = 0;
    for (const double mass : to_vector(storage.space, masses)) total += mass;
    std::vector<MassDrop> all = to_vector(storage.space, drops);
    std::erase_if(all, [](const MassDrop& drop) { return !(drop.mass > 0 && drop.time > 0); });
    std::ranges::stable_sort(all, {}, &MassDrop::time);
    double lost = 0;  // since the last milestone
    for (const MassDrop& drop : all) {
      lost += drop.mass;
      if (lost < share * total) continue;
      if (milestones_.empty() || milestones_.back() < drop.time) milestones_.push_back(drop.time);
      lost = 0;
    }
  }

  /// The longest step from `time`. It passes two milestones at most, and is a small part of `time`.
  double at(double time) const {
    constexpr double max_share_of_time = 0.01;
    const auto next = std::ranges::upper_bound(milestones_, time);
    const double to_milestone = milestones_.end() - next > 1 ? next[1] - time : HUGE_VAL;
    return std::min(
        {from_last_steps_, to_milestone, std::max(first_step, max_share_of_time * time)});
  }

  /// Adapts the limit to a step of `dt`, in which the cluster lost `lost_share` of its mass. One
  /// supernova in a small cluster must not stall it, so the limit changes twofold at most.
  void adapt(double dt, double lost_share) {
    constexpr double aim = 1e-3;
    const double wanted = lost_share > 0 ? dt * aim / lost_share : HUGE_VAL;
    from_last_steps_ = std::clamp(wanted, from_last_steps_ / 2, std::max(2 * dt, from_last_steps_));
  }

  /// The milestones follow from the start, and are not stored.
  void serialize(Archive& archive) { archive.value("step_limit", from_last_steps_); }

 private:
  static constexpr double first_step = 0.02;  ///< no star changes much in that time

  std::vector<double> milestones_;
  double from_last_steps_ = first_step;
};

}  // namespace ergodyn::detail::cluster
