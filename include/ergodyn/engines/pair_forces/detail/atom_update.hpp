// Applies one pass of the integrator (schedule.hpp) to one atom whose force is known: thermostat
// scaling, kicks, Langevin friction and noise, and the drift. The drift also checks whether the
// neighbour lists are still valid, and whether the atom has become unstable.
#pragma once

#include <ergodyn/engines/pair_forces/detail/nose_hoover.hpp>
#include <ergodyn/engines/pair_forces/detail/storage.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::pair_forces {

/// The device state that the host reads back, in one copy, after each batch of passes.
struct StepStatus {
  static constexpr int no_atom = std::numeric_limits<int>::max();

  neighbours::QueueStatus queue{};
  BathState bath{};
  int first_unstable = no_atom;  ///< the lowest number among the atoms that have blown up
};

/// Standard normal components for one atom at one step; z is 0 in two dimensions.
template <class Generator>
KOKKOS_FORCEINLINE_FUNCTION Vector3 normal_vector(RandomKey key, Index atom, Index step,
                                                  int dimensions) {
  Draws<Generator> draws(key, atom, step);
  const Array<double, 2> pair = draws.normals();
  return {pair[0], pair[1], dimensions == 3 ? draws.normal() : 0};
}

/// A pass with all the constants that it needs. The force kernel and UpdateAtoms call `apply`.
struct AtomUpdate {
  AtomArrays atoms;
  Pass pass;
  StepStatus* step_status;
  Index launch_id;
  double cutoff;          ///< the longest cutoff
  double radius;          ///< the cutoff plus the skin
  Vector3 centre;         ///< of the box, about which a barostat scales it
  RandomKey key;          ///< of the Langevin noise
  double velocity_decay;  ///< exp(−dt / thermostat_time)
  double noise_variance;  ///< (1 − velocity_decay²) k T, for unit mass
  int dimensions;

  KOKKOS_FORCEINLINE_FUNCTION neighbours::LaunchGuard guard() const {
    return {&step_status->queue, launch_id};
  }

  /// Updates the atom with index i. A new position goes to `atoms.scratch`.
  template <class Generator>
  KOKKOS_FORCEINLINE_FUNCTION void apply(Index i, const Vector3& force) const {
    // All loads come first, so that a GPU waits for memory only once.
    Vector3 v = atoms.velocities[i];
    const Vector3 position = pass.drift != 0 ? atoms.positions[i] : Vector3{};
    const Vector3 reference = pass.drift != 0 ? atoms.reference[i] : Vector3{};
    const double inverse_mass = atoms.inverse_masses[atoms.types[i]];
    if (pass.ends_step) v = times(step_status->bath.end_factor, v);
    if (pass.starts_step) v = times(step_status->bath.start_factor, v);
    if (pass.kick != 0) v = plus_times(v, pass.kick * inverse_mass, force);
    if (pass.langevin_step >= 0) {
      const double before = squared(v);
      v = plus_times(
          times(velocity_decay, v), math::sqrt(noise_variance * inverse_mass),
          normal_vector<Generator>(key, atoms.numbers[i], pass.langevin_step, dimensions));
      atoms.velocities(i, heat_field) += (squared(v) - before) / (2 * inverse_mass);
    }
    if (pass.second_kick != 0) v = plus_times(v, pass.second_kick * inverse_mass, force);
    if (pass.drift != 0) drift(i, v, position, reference);
    atoms.velocities.set(i, v);
  }

  KOKKOS_FORCEINLINE_FUNCTION Vector3 scaled_about_centre(const Vector3& position,
                                                          const Vector3& factors) const {
    return plus_times(position, factors + Vector3{-1, -1, -1}, difference(position, centre));
  }

  /// Drifts the atom. Cancels the later launches if it has moved half the skin since the lists were
  /// built, or has blown up: moved by a cutoff in one drift, or to a position that is not finite. A
  /// barostat that shrinks the box uses up skin too.
  KOKKOS_FORCEINLINE_FUNCTION void drift(Index i, const Vector3& v, Vector3 position,
                                         Vector3 reference) const {
    double skin = radius - cutoff;
    if (pass.moves_box) {
      const BathState& bath = step_status->bath;
      position = scaled_about_centre(
          plus_times(scaled_about_centre(position, bath.half_drift_scale), pass.drift, v),
          bath.half_drift_scale);
      reference = scaled_about_centre(reference, bath.box_scale);
      const Vector3& scale = bath.box_scale;
      skin = math::fma(math::min(math::min(scale[0], scale[1]), scale[dimensions - 1]), radius,
                       -cutoff);
    } else {
      position = plus_times(position, pass.drift, v);
    }
    atoms.scratch.set(i, position);
    // Positions are wrapped only when the lists are built, so a wrap cannot hide a displacement.
    const double moved2 = squared(difference(position, reference));
    const bool stable =
        pass.drift * pass.drift * squared(v) < cutoff * cutoff && math::is_finite(moved2);
    if (!stable) Kokkos::atomic_fetch_min(&step_status->first_unstable, atoms.numbers[i]);
    if (!(stable && skin > 0 && 4 * moved2 < skin * skin)) guard().cancel_later_launches();
  }
};

/// The kernel of a pass that computes no forces, because they are stored or not needed.
template <class Generator>
struct UpdateAtoms {
  AtomUpdate update;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (update.guard().cancelled()) return;
    const bool kicks = update.pass.kick != 0 || update.pass.second_kick != 0;
    update.apply<Generator>(i, kicks ? update.atoms.forces[i] : Vector3{});
  }
};

}  // namespace ergodyn::detail::pair_forces
