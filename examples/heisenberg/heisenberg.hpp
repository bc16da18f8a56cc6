// The classical Heisenberg model, H = −Σ s·s' for unit vectors s, as rules for ColouredSweep.
#pragma once

#include <ergodyn/core/vector.hpp>
#include <ergodyn/engines/coloured_sweep.hpp>

namespace heisenberg {
using namespace ergodyn;
using Spin = Array<float, 3>;

KOKKOS_INLINE_FUNCTION Spin local_field(const Neighbourhood<Spin>& site) {
  Spin field{};
  for (const Spin& neighbour : site) field = field + neighbour;
  return field;
}

struct RandomSpin {
  KOKKOS_FUNCTION Spin operator()(const Neighbourhood<Spin>& /*site*/, Draws<>& draws) const {
    const float z = math::fma(2.F, draws.uniform_float(), -1.F);
    const float radius = math::root(math::fma(-z, z, 1.F));
    const Phase<float> azimuth = math::sincos(6.2831853F * draws.uniform_float());
    return {radius * azimuth.cos, radius * azimuth.sin, z};
  }
};

struct Metropolis {
  float beta;

  KOKKOS_FUNCTION Spin operator()(const Neighbourhood<Spin>& site, Draws<>& draws) const {
    const Spin proposed = RandomSpin{}(site, draws);
    const Spin field = local_field(site);
    const float gain = dot(proposed, field) - dot(site.own, field);
    return draws.uniform_float() < math::exp_float(beta * gain) ? Spin{proposed} : Spin{site.own};
  }
};

struct Energy {
  KOKKOS_FUNCTION double operator()(const Neighbourhood<Spin>& site) const {
    return -0.5F * dot(site.own, local_field(site));
  }
};
}  // namespace heisenberg
