// A cluster update of the Heisenberg model of heisenberg.hpp, as a rule for SwendsenWang. It is the
// embedding of Wolff, "Collective Monte Carlo updating for spin systems": the signs of the spins'
// components along a random axis are Ising spins.
#pragma once

#include <ergodyn/engines/swendsen_wang.hpp>

#include "heisenberg.hpp"

namespace heisenberg {

struct Reflection {
  float beta;
  Spin axis;

  KOKKOS_FUNCTION float bond_probability(const Bond<Spin>& bond) const {
    return 1 - math::exp_float(-2 * beta * dot(axis, bond.own) * dot(axis, bond.other));
  }
  KOKKOS_FUNCTION Spin move(const ClusterSite<Spin>& site, Draws<>& draws) const {
    if (draws.below(2) == 0) return site.own;
    const Spin reflected = plus_times(site.own, -2 * dot(axis, site.own), axis);
    return times(math::inverse_root(squared(reflected)), reflected);  // or rounding would add up
  }
};

struct Clusters {
  float beta;

  KOKKOS_FUNCTION Reflection for_step(const ClusterStep& /*step*/, Draws<>& draws) const {
    return {beta, RandomSpin{}({}, draws)};
  }
};
}  // namespace heisenberg
