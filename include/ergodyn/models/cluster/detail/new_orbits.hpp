// The second half of a step of Hénon's method: each object of a star cluster moves to a random
// point of its orbit, and its energy is corrected for the change that all these moves make in the
// potential. G = 1, and u = 1/r. Stepper::step launches the kernels in the order of this file; it
// sorts by radius before GatherSorted, and rebuilds the potential after it.
//
// An object's kinetic energy changes by the mean of the work along its move in the old potential
// and in the new one, each without its own shell (Stodółkiewicz, "Dynamical evolution of globular
// clusters. I"). Summed over all objects that is exactly the loss of potential energy, so nothing
// needs to be rescaled.
//
// A spherical potential conserves angular momentum, so the radial motion takes the whole change.
// What it cannot cover is kept in `owed_energy` for a later step. The usual choice, to scale the
// whole velocity, makes a small cluster relax spuriously.
#pragma once

#include <ergodyn/models/cluster/detail/objects.hpp>
#include <ergodyn/models/cluster/detail/orbit.hpp>
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn::detail::cluster {

/// The orbit of object i. An object that an encounter has appended in this step has no knot of its
/// own, so its potential is interpolated.
KOKKOS_FORCEINLINE_FUNCTION Orbit orbit_of(const Objects& objects, const Potential& potential,
                                           Index i) {
  const double u = 1 / objects.real(i, radius);
  const double phi_of_others =
      math::fma(objects.real(i, mass), u,
                i < potential.objects ? potential.knots[i + 1].phi : potential.at(u));
  const double j = objects.real(i, radius) * objects.real(i, v_t);
  return {potential, objects.real(i, mass), u, objects.speed_squared(i) / 2 + phi_of_others, j * j};
}

/// Kernel: finds the turning points of `Lanes` consecutive objects. To save memory, it leaves the u
/// of the pericentre in each record's `signed_v_t`, and that of the apocentre in its `old_u`.
template <int Lanes>
struct FindTurningPoints {
  /// On a GPU (one lane), a cluster of more objects than this ends its bisections with a chord.
  static constexpr int chord_threshold = 1 << 21;
  static constexpr int chord_range = 1024;

  Objects objects;
  Potential potential;
  Index count;
  SortRecord* records;

  KOKKOS_FUNCTION void operator()(Index task) const {
    Array<Orbit, Lanes> orbits;
    for (int k = 0; k < Lanes; ++k)
      orbits[k] = orbit_of(objects, potential, math::min(task * Lanes + k, count - 1));
    const auto points =
        Orbit::turning_points(orbits, Lanes == 1 && count > chord_threshold ? int{chord_range} : 1);
    for (int k = 0; k < Lanes && task * Lanes + k < count; ++k) {
      records[task * Lanes + k].signed_v_t = points[k][0];
      records[task * Lanes + k].old_u = points[k][1];
    }
  }
};

/// Kernel: draws the new radius of object i, and packs the object for the sort. An object escapes
/// if it is unbound, or if its apocentre lies beyond the tidal radius.
template <class Generator>
struct DrawPositions {
  /// Without a tide, an apocentre beyond 10⁸ median radii counts as an escape.
  static constexpr double min_relative_u = 1e-8;

  Objects objects;
  Potential potential;
  Dice<Generator> dice;
  double tidal_u;  ///< 1 over the tidal radius, or 0 for none
  SortBuffers out;
  Counters* counters;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Orbit orbit = orbit_of(objects, potential, i);
    const Array<double, 2> turning_u{out.records[i].signed_v_t, out.records[i].old_u};
    const double kinetic = objects.speed_squared(i) / 2;
    const double old_phi = orbit.energy - kinetic;
    Orbit::Position next{};
    if (orbit.mass == 0) {
      fetch_add(&counters->absorbed, 1);
      next.radius = absorbed_key;
    } else if (orbit.energy >= 0 ||
               turning_u[1] <= math::max(tidal_u, min_relative_u * potential.median_u())) {
      fetch_add(&counters->escaped, 1);
      next.radius = escaper_key(objects.integer(i, id));
    } else {
      auto draws = dice.of(objects.integer(i, id), for_position);
      next = orbit.draw_position(turning_u, draws);
      if (next.radius == 0) next = {objects.real(i, radius), objects.real(i, v_r) > 0, old_phi};
    }
    const double new_v_t = objects.real(i, v_t) * (objects.real(i, radius) / next.radius);
    out.put(i, next.radius,
            {orbit.mass, objects.real(i, reach), next.outward ? new_v_t : -new_v_t, orbit.own_u,
             kinetic - objects.real(i, owed_energy) + (old_phi - next.phi) / 2,
             objects.integer(i, id), objects.integer(i, link)});
  }
};

/// Kernel: unpacks the record with the i-th smallest key into object i. In a step, three columns
/// then hold intermediate values (see SortRecord) until CorrectEnergies has run.
struct GatherSorted {
  Objects objects;
  SortBuffers sorted;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const SortRecord record = sorted.records[sorted.order[i]];
    objects.real(i, mass) = record.mass;
    objects.real(i, radius) = sorted.keys[i];
    objects.real(i, v_r) = record.signed_v_t;
    objects.real(i, v_t) = record.old_u;
    objects.real(i, reach) = record.reach;
    objects.real(i, owed_energy) = record.kinetic;
    objects.integer(i, id) = record.id;
    objects.integer(i, link) = record.link;
  }
};

/// Kernel: adds the new potential's half of the work to object i, and sets its velocity.
///
/// It runs over the escapers too, which follow the bound objects. An escaper gets its old radius
/// back, and its `owed_energy` becomes minus the energy per unit mass that it carries away.
struct CorrectEnergies {
  Objects objects;
  Potential potential;  ///< the new one, of the bound objects

  KOKKOS_FUNCTION void operator()(Index i) const {
    const bool bound = i < potential.objects;
    const Knot here = bound ? potential.knots[i + 1] : Knot{};
    const double old_u = objects.real(i, v_t);
    const double kinetic = objects.real(i, owed_energy) +
                           math::fma(objects.real(i, mass), math::min(old_u, here.u) - here.u,
                                     potential.at(old_u) - here.phi) /
                               2;
    const double signed_v_t = objects.real(i, v_r);
    const double remainder = math::fma(-signed_v_t / 2, signed_v_t, kinetic);
    const double radial_kinetic = bound ? math::max(remainder, 0.0) : 0;
    objects.real(i, v_r) = ::copysign(math::sqrt(2 * radial_kinetic), signed_v_t);
    objects.real(i, v_t) = math::abs(signed_v_t);
    objects.real(i, owed_energy) = radial_kinetic - remainder;
    if (!bound) objects.real(i, radius) = 1 / old_u;
  }
};

}  // namespace ergodyn::detail::cluster
