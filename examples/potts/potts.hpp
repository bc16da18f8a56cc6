// The q-state Potts model, H = −Σ δ(s, s'), as an update rule and an energy for ColouredSweep.
#pragma once

#include <ergodyn/engines/coloured_sweep.hpp>

namespace potts {
using namespace ergodyn;
using Spin = std::uint8_t;

struct Metropolis {
  int states;
  float beta;

  KOKKOS_FUNCTION Spin operator()(const Neighbourhood<Spin>& site, Draws<>& draws) const {
    const Spin proposed = draws.below<Spin>(states);
    const auto gain = static_cast<float>(site.count_equal(proposed) - site.count_equal(site.own));
    return draws.uniform_float() < math::exp_float(beta * gain) ? proposed : site.own;
  }
};

struct Energy {
  KOKKOS_FUNCTION double operator()(const Neighbourhood<Spin>& site) const {
    return -0.5 * site.count_equal(site.own);
  }
};
}  // namespace potts
