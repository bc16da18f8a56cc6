// The Swendsen–Wang update of the Potts model of potts.hpp, as a rule for SwendsenWang.
#pragma once

#include <ergodyn/engines/swendsen_wang.hpp>

#include "potts.hpp"

namespace potts {

struct Clusters {
  int states;
  float beta;

  KOKKOS_FUNCTION float bond_probability(const Bond<Spin>& bond) const {
    return bond.own == bond.other ? 1 - math::exp_float(-beta) : 0;
  }
  KOKKOS_FUNCTION Spin move(const ClusterSite<Spin>& /*site*/, Draws<>& draws) const {
    return draws.below<Spin>(states);
  }
};
}  // namespace potts
