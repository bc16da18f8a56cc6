// The Ising model's Swendsen–Wang update, as a rule for SwendsenWang.
//
// A satisfied bond is active with the probability 1 − exp(−2|J|/T), and a spin along the field is
// bonded to the ghost spin with 1 − exp(−2|h|/T). Every other cluster flips with the probability ½.
#pragma once

#include <ergodyn/engines/swendsen_wang.hpp>
#include <ergodyn/models/ising/parameters.hpp>

#include <cmath>

namespace ergodyn {

/// The ClusterRule of Ising spins, which are bool sites, at one temperature.
struct IsingClusters {
  double pair;       ///< the probability of a satisfied bond
  double field;      ///< the probability of a satisfied bond to the ghost spin
  bool ferromagnet;  ///< whether J is 0 or more
  bool field_is_up;  ///< whether h is above 0

  /// The rule for a temperature of 0 or more, the coupling J and the field h.
  static IsingClusters at(double temperature, double coupling, double field) {
    const auto probability = [&](double strength) {
      if (strength == 0) return 0.0;
      return temperature > 0 ? -std::expm1(-2 * std::abs(strength) / temperature) : 1.0;
    };
    return {probability(coupling), probability(field), coupling >= 0, field > 0};
  }

  /// The chance that a bond is active.
  KOKKOS_FORCEINLINE_FUNCTION double bond_probability(const Bond<bool>& bond) const {
    return math::only_if((bond.own == bond.other) == ferromagnet, pair);
  }
  /// Whether a spin can be bonded to the ghost spin.
  KOKKOS_FORCEINLINE_FUNCTION bool has_field() const { return field > 0; }
  /// The chance that it is.
  KOKKOS_FORCEINLINE_FUNCTION double field_probability(const ClusterSite<bool>& site) const {
    return math::only_if(site.own == field_is_up, field);
  }
  /// Flips a spin if its cluster's coin says so.
  template <class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION bool move(const ClusterSite<bool>& site, AnyDraws& draws) const {
    constexpr std::uint32_t coin = 32;  // any bit would do
    return site.own != ((draws.word() & coin) != 0);
  }
};

namespace detail::ising {

/// The rule for a batch of temperatures, which may change from step to step.
struct ClusterFlips {
  const IsingClusters* rules;  ///< one for each group, and under a schedule for each step
  int rules_per_step = 0;      ///< 0 if they do not change
  Index first_step = 0;

  template <class AnyDraws>
  KOKKOS_FORCEINLINE_FUNCTION IsingClusters for_step(const ClusterStep& at,
                                                     AnyDraws& /*draws*/) const {
    return rules[(at.step - first_step) * rules_per_step + at.group];
  }
};

/// Runs the cluster updates of an Ising model: it keeps the rules on the device, and follows the
/// schedules.
template <class Space>
class ClusterUpdates {
 public:
  template <class Sweep, class Order>
  ClusterUpdates(const Space& space, const Sweep& sweep, const IsingParameters<Order>& parameters)
      : space_(space),
        clusters_(sweep),
        groups_(static_cast<int>(parameters.temperatures.size())),
        steps_per_upload_(parameters.has_schedule() ? ceil_div(scheduled_rules, groups_) : 1),
        rules_(
            allocate<IsingClusters>(space, "ergodyn::ising::rules", steps_per_upload_ * groups_)) {
    upload(parameters, {0, 1});
  }

  /// Queues `steps` steps of the sweep.
  template <class Sweep, class Order>
  void advance(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps) {
    if (!parameters.has_schedule() || steps <= 0)
      return clusters_.advance(sweep, steps, ClusterFlips{rules_.data()});
    for (Index count = 0; steps > 0; steps -= count) {
      count = std::min(steps, steps_per_upload_);
      upload(parameters, {sweep.step(), count});
      clusters_.advance(sweep, count, ClusterFlips{rules_.data(), groups_, sweep.step()});
    }
  }

 private:
  static constexpr Index scheduled_rules = 512;

  /// Copies the rules of these steps to the device, once it has finished its work.
  template <class Order>
  void upload(const IsingParameters<Order>& parameters, Range steps) const {
    std::vector<IsingClusters> rules;
    for (Index step = steps.begin; step < steps.end(); ++step) {
      const double field = parameters.field_schedule.at(step, parameters.field);
      for (const double temperature : parameters.temperatures)
        rules.push_back(IsingClusters::at(parameters.temperature_schedule.at(step, temperature),
                                          parameters.coupling, field));
    }
    copy_from_host(space_, rules_.data(), rules.data(), std::ssize(rules));
  }

  Space space_;
  SwendsenWang<Space> clusters_;
  int groups_;
  Index steps_per_upload_;
  Buffer<IsingClusters, Space> rules_;
};

}  // namespace detail::ising
}  // namespace ergodyn
