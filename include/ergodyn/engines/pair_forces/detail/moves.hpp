// What a pass does to one atom, once the force on it is known.
#pragma once

#include <ergodyn/engines/pair_forces/detail/bath.hpp>
#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::pair_forces {

/// All that the host reads of the device between batches of passes.
struct Control {
  static constexpr int nobody = std::numeric_limits<int>::max();

  neighbours::Signals signals{};
  Bath bath{};
  int runaway = nobody;  ///< the first of the atoms that have blown up
};

template <class Generator>
KOKKOS_FORCEINLINE_FUNCTION Vector3 normal_vector(RandomKey key, Index atom, Index step,
                                                  int dimensions) {
  Draws<Generator> draws(key, atom, step);
  const Array<double, 2> pair = draws.normals();
  return {pair[0], pair[1], dimensions == 3 ? draws.normal() : 0};
}

struct Moves {
  Arrays atoms;
  Pass pass;
  Control* control;
  Index ticket;
  double cutoff;  ///< the longest
  double radius;  ///< of the lists
  Vector3 centre;
  RandomKey key;
  double kept;   ///< of a velocity, after a step of friction
  double noise;  ///< the variance that makes up for that, at unit mass
  int dimensions;
  bool stretches;

  KOKKOS_FORCEINLINE_FUNCTION neighbours::Gate gate() const { return {&control->signals, ticket}; }

  template <class Generator>
  KOKKOS_FORCEINLINE_FUNCTION void apply(Index i, const Vector3& force) const {
    // Read together, so that a GPU waits once.
    Vector3 v = atoms.velocities[i];
    const Vector3 at = pass.drift != 0 ? atoms.positions[i] : Vector3{};
    const Vector3 listed = pass.drift != 0 ? atoms.listed[i] : Vector3{};
    const double inverse_mass = atoms.inverse_masses[atoms.types[i]];
    if (pass.closes) v = times(control->bath.closing, v);
    if (pass.opens) v = times(control->bath.opening, v);
    if (pass.kick != 0) v = plus_times(v, pass.kick * inverse_mass, force);
    if (pass.noise >= 0) {
      const double before = squared(v);
      v = plus_times(times(kept, v), math::sqrt(noise * inverse_mass),
                     normal_vector<Generator>(key, atoms.numbers[i], pass.noise, dimensions));
      atoms.velocities(i, heat_field) += (squared(v) - before) / (2 * inverse_mass);
    }
    if (pass.second_kick != 0) v = plus_times(v, pass.second_kick * inverse_mass, force);
    if (pass.drift != 0) drift(i, v, at, listed);
    atoms.velocities.set(i, v);
  }

  KOKKOS_FORCEINLINE_FUNCTION Vector3 stretched(const Vector3& at, double factor) const {
    return plus_times(at, factor - 1, difference(at, centre));
  }

  KOKKOS_FORCEINLINE_FUNCTION void drift(Index i, const Vector3& v, Vector3 at,
                                         Vector3 listed) const {
    double leeway = radius - cutoff;
    if (stretches) {
      const Bath& bath = control->bath;
      at =
          stretched(plus_times(stretched(at, bath.half_stretch), pass.drift, v), bath.half_stretch);
      listed = stretched(listed, bath.growth);
      leeway = math::fma(bath.growth, radius, -cutoff);
    } else {
      at = plus_times(at, pass.drift, v);
    }
    atoms.spare.set(i, at);
    // Positions are wrapped only when they are listed, so no wrap can hide a displacement.
    const double moved2 = squared(difference(at, listed));
    const bool sound =
        pass.drift * pass.drift * squared(v) < cutoff * cutoff && math::is_finite(moved2);
    if (!sound) Kokkos::atomic_fetch_min(&control->runaway, atoms.numbers[i]);
    if (!(sound && leeway > 0 && 4 * moved2 < leeway * leeway)) gate().close();
  }
};

/// A pass that has its forces already, or needs none.
template <class Generator>
struct MoveAtoms {
  Moves moves;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (moves.gate().closed()) return;
    const bool kicks = moves.pass.kick != 0 || moves.pass.second_kick != 0;
    moves.apply<Generator>(i, kicks ? moves.atoms.forces[i] : Vector3{});
  }
};

/// At unit temperature.
template <class Generator>
struct DrawVelocities {
  Arrays atoms;
  RandomKey key;
  Index step;
  int dimensions;

  KOKKOS_FUNCTION void operator()(Index i) const {
    atoms.velocities.set(i,
                         times(math::sqrt(atoms.inverse_masses[atoms.types[i]]),
                               normal_vector<Generator>(key, atoms.numbers[i], step, dimensions)));
  }
};

struct AdjustVelocities {
  Rows<double> velocities;
  Vector3 mean;
  double factor;

  KOKKOS_FUNCTION void operator()(Index i) const {
    velocities.set(i, times(factor, difference(velocities[i], mean)));
  }
};

}  // namespace ergodyn::detail::pair_forces
