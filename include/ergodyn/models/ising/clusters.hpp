// The Ising model's Swendsen–Wang update, as a rule for SwendsenWang.
//
// A satisfied bond is active with the probability 1 − exp(−2|J|/T), and a spin along the field is
// bonded to the ghost spin with 1 − exp(−2|h|/T). Every other cluster flips with the probability ½.
#pragma once

#include <ergodyn/engines/swendsen_wang.hpp>
#include <ergodyn/models/ising/detail/step_tables.hpp>

#include <cmath>

namespace ergodyn {

/// The ClusterRule of Ising spins, which are bool sites, at one temperature.
struct IsingClusters {
  double activation;        ///< the chance that a satisfied bond is active
  double ghost_activation;  ///< the same for a satisfied bond to the ghost spin
  bool ferromagnet;         ///< whether J is 0 or more
  bool field_is_up;         ///< whether h is above 0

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
    return math::only_if((bond.own == bond.other) == ferromagnet, activation);
  }
  /// Whether a spin can be bonded to the ghost spin.
  KOKKOS_FORCEINLINE_FUNCTION bool has_field() const { return ghost_activation > 0; }
  /// The chance that a spin is bonded to the ghost spin.
  KOKKOS_FORCEINLINE_FUNCTION double field_probability(const ClusterSite<bool>& site) const {
    return math::only_if(site.own == field_is_up, ghost_activation);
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

/// Runs the cluster updates of an Ising model.
template <class Space>
class ClusterUpdates {
 public:
  template <class Sweep, class Order>
  ClusterUpdates(const Space& space, const Sweep& sweep, const IsingParameters<Order>& parameters)
      : clusters_(sweep),
        rules_(space, parameters,
               [coupling = parameters.coupling](double temperature, double field) {
                 return IsingClusters::at(temperature, coupling, field);
               }) {}

  /// Queues `steps` steps of the sweep.
  template <class Sweep, class Order>
  void advance(Sweep& sweep, const IsingParameters<Order>& parameters, Index steps) {
    rules_.template with_rule<ClusterFlips>(
        parameters, {sweep.step(), steps},
        [&](Index count, const ClusterFlips& rule) { clusters_.advance(sweep, count, rule); });
  }

 private:
  SwendsenWang<Space> clusters_;
  StepTables<IsingClusters, Space> rules_;
};

}  // namespace detail::ising
}  // namespace ergodyn
