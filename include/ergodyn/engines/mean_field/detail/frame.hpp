#pragma once

#include <ergodyn/engines/mean_field/measure.hpp>
#include <ergodyn/engines/mean_field/theory/potential.hpp>

namespace ergodyn::detail::mean_field {

/// This rank's particles of one replica, in its mean field, and moving with it unless an external
/// field holds it.
template <class Interaction, class Real>
struct Frame {
  Strided<Real> q;
  Strided<Real> p;
  double drift;
  MeanPotential<Interaction> potential;

  KOKKOS_FUNCTION Phase<double> phase(Index i) const {
    return math::sincos(static_cast<double>(q[i]));
  }
  KOKKOS_FUNCTION double velocity(Index i) const { return p[i] - drift; }
  KOKKOS_FUNCTION double energy(Index i) const {
    return velocity(i) * velocity(i) / 2 + potential.at(phase(i)).value;
  }
};

/// One for each replica. Waits for the instance.
template <class Interaction, class Real, class AnyBatch>
std::vector<Frame<Interaction, Real>> frames_of(const AnyBatch& batch) {
  std::vector<Frame<Interaction, Real>> frames;
  for (const MeanFieldMeasurement& now : batch.measure()) {
    const Index first = std::ssize(frames) * batch.mine().count;
    frames.push_back({strided(batch.q()).from(first),
                      strided(batch.p()).from(first),
                      HasExternalField<Interaction> ? 0 : now.momentum,
                      {batch.setup().replicas[frames.size()].interaction, now.moments}});
  }
  return frames;
}

}  // namespace ergodyn::detail::mean_field
