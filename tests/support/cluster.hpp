// The cluster under test, and its energy worked out again from its stars.
#pragma once

#include <ergodyn/cluster.hpp>

#include "spaces.hpp"

using TestCluster = ergodyn::Cluster<Fastest>;

/// The kinetic, potential and binding energy of the stars, summed on the host, plus the energy that
/// escapes and collisions have taken. Unlike `Cluster::energy`, it leaves out `owed_energy`, so it
/// changes by whatever the method fails to conserve.
inline double energy_of_stars(TestCluster& model) {
  const ergodyn::StarList stars = model.stars();
  double energy = stars.energy();
  for (const ergodyn::ClusterObject& object : stars.objects) energy += object.system.energy();
  for (const ergodyn::Observable& total : model.observe()) {
    if (total.name == "escaped_energy" || total.name == "dissipated_energy")
      energy += total.values[0];
  }
  return energy;
}

/// The relative change of that energy since a start in Hénon's units with no binaries, at −1/4.
inline double energy_error(TestCluster& model) { return std::abs(4 * energy_of_stars(model) + 1); }

/// The bound on that error for equal masses, which docs/models/cluster.md promises. Pattabiraman
/// and others, "A parallel Monte Carlo code for simulating collisional N-body systems", reach 0.04%
/// from 1e5 stars.
inline constexpr double max_energy_error = 1e-3;

inline double relative_error(double found, double expected) {
  return std::abs(found / expected - 1);
}
