// The interface between SwendsenWang and your physics: what a cluster rule provides, and the
// arguments that it receives. examples/potts/clusters.hpp is a complete rule.
#pragma once

#include <ergodyn/engines/coloured_sweep/rule.hpp>

namespace ergodyn {

/// One lattice at one step of a cluster update.
struct ClusterStep {
  int group;    ///< the lattice's index in SweepParameters::groups
  int replica;  ///< the lattice's replica, counted over all ranks
  int sample;   ///< the sample to which that replica belongs
  Index step;   ///< the steps completed before this one
};

/// One site, as a cluster rule sees it.
template <class Site>
struct ClusterSite : ClusterStep {
  Site own;              ///< the site's value before the step
  Coordinates position;  ///< x first; 0 along axes that the lattice lacks
  Index number;          ///< the site's index in its lattice, with x varying fastest
};

/// One bond, seen from one of its two sites. The other lies at minus the bond's offset from it.
template <class Site>
struct Bond : ClusterSite<Site> {
  Site other;          ///< the other site's value before the step
  Index other_number;  ///< the other site's index
  int offset;          ///< the bond's index in the offsets; on a hypercubic lattice, its axis
};

namespace detail::sweep {

/// The rule that applies to one lattice at one step.
template <class Rule, class AnyDraws>
KOKKOS_FORCEINLINE_FUNCTION auto rule_for_step(const Rule& rule, const ClusterStep& step,
                                               AnyDraws& draws) {
  if constexpr (requires { rule.for_step(step, draws); }) {
    return rule.for_step(step, draws);
  } else {
    return rule;
  }
}

template <class Rule, class Generator>
using StepRule = decltype(rule_for_step(std::declval<const Rule&>(), ClusterStep{},
                                        std::declval<Draws<Generator>&>()));

}  // namespace detail::sweep

/// A rule for SwendsenWang. It is copied to the device and called there, at times more than once
/// with the same arguments, so it must have no side effects. Its member functions are all const:
///
/// - `bond_probability(const Bond<Site>&)` returns the chance, a float or a double, that the bond
///   joins its sites into one cluster. A value below 0 counts as 0.
/// - `Site move(const ClusterSite<Site>&, Draws<>&)` returns the site's next value. All the sites
///   of a cluster get the same random numbers, and should draw them in the same way.
/// - `field_probability(const ClusterSite<Site>&)` is optional. It returns the chance of a bond to
///   a ghost spin, whose cluster does not move. `bool has_field()` may switch those bonds off.
///
/// A rule may instead have only `for_step(const ClusterStep&, Draws<>&)`, which returns an object
/// with those functions. Its random numbers are the same for a whole lattice at one step.
template <class Rule, class Site, class Generator = Philox>
concept ClusterRule = requires(const detail::sweep::StepRule<Rule, Generator>& rule,
                               Bond<Site> bond, ClusterSite<Site> site, Draws<Generator> draws) {
  { rule.bond_probability(bond) } -> std::floating_point;
  { rule.move(site, draws) } -> std::convertible_to<Site>;
};

}  // namespace ergodyn
