// The second half of a step of a star cluster, after Hénon, "The Monte Carlo method": each object
// moves to a random point of its orbit, and its energy is corrected for the change that all these
// moves make in the potential. G = 1, and u = 1/r. Stepper::step launches the kernels in the order
// of this file, and sorts by radius and rebuilds the potential before the last one.
//
// The energy E and the angular momentum J fix the squared radial velocity at each radius,
// Q = 2 (E − φ) − J² u². The two roots of Q are the turning points, which are found by bisection
// over the knots of the potential (potential.hpp). A new radius between them is then drawn by
// rejection, weighted by the time that the object spends there.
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
#include <ergodyn/primitives/dice.hpp>

namespace ergodyn::detail::cluster {

/// One object's orbit. In the functions below, `side` is 0 for the pericentre and 1 for the
/// apocentre.
struct Orbit {
  Potential potential;  ///< of the whole cluster, with the object's own shell in it
  double mass;          ///< of the object
  double own_u;         ///< where the object's own shell is now, which is a point of the orbit
  double energy;        ///< E, per unit mass, in the potential of the other objects
  double j2;            ///< J², the square of the angular momentum per unit mass

  /// The potential at a knot without the object's own shell.
  KOKKOS_FORCEINLINE_FUNCTION double potential_of_others(const Knot& knot) const {
    return math::fma(mass, math::min(knot.u, own_u), knot.phi);
  }

  /// Q, the squared radial velocity at a knot. It is concave in u, and negative outside the orbit.
  KOKKOS_FORCEINLINE_FUNCTION double q(const Knot& knot) const {
    return math::fma(-j2 * knot.u, knot.u, 2 * (energy - potential_of_others(knot)));
  }

  /// The root of Q between a knot that the orbit reaches and one that it does not. The potential is
  /// taken as linear in u between them, so Q is a parabola; that is exact for adjacent knots.
  KOKKOS_FORCEINLINE_FUNCTION double root_between(const Knot& reached,
                                                  const Knot& unreached) const {
    const double width = unreached.u - reached.u;
    const double a = j2 * width * width;
    const double b = 2 * math::fma(-j2 * reached.u, width,
                                   potential_of_others(reached) - potential_of_others(unreached));
    const double c = math::max(0.0, q(reached));
    const double root = math::sqrt(math::fma(b, b, 4 * a * c));
    const double share = (b < 0 ? 2 * c : b + root) / (b < 0 ? root - b : 2 * a);
    return share < 1 ? math::fma(share, width, reached.u) : unreached.u;
  }

  /// 1 if knot k lies at a smaller radius than the turning point, and else 0. It has no branch.
  KOKKOS_FORCEINLINE_FUNCTION int is_inside(int side, int k) const {
    const Knot knot = potential.knots[k];
    return side == 0 ? int{knot.u > own_u} & int{q(knot) < 0}
                     : int{knot.u >= own_u} | int{q(knot) >= 0};
  }

  /// The u of a turning point that lies between the knots `inner` and `outer`.
  KOKKOS_FORCEINLINE_FUNCTION double turning_point_between(int side, int inner, int outer) const {
    return root_between(potential.knots[side == 0 ? outer : inner],
                        potential.knots[side == 0 ? inner : outer]);
  }

  /// The last knot inside the turning point, among the `count` knots that begin at `from`. The
  /// potential is so smooth that its chord over the range nearly always finds that knot, in fewer
  /// reads of memory than bisection, which is the fallback.
  KOKKOS_FORCEINLINE_FUNCTION int last_knot_inside(int side, int from, int count) const {
    const int guess = potential.knot_within(turning_point_between(side, from, from + count));
    if (is_inside(side, guess) > is_inside(side, guess + 1)) return guess;
    for (; count > 1; count -= count / 2) from += count / 2 & -is_inside(side, from + count / 2);
    return from;
  }

  /// The u of the pericentre and of the apocentre of each of N bound orbits.
  ///
  /// Every bisection starts from the whole table, so the first knots that it reads stay in the
  /// cache, and the N orbits go in lockstep to overlap their waits for memory. Once `chord_range`
  /// knots or fewer are left, `last_knot_inside` takes over; with 1 it never does.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Array<double, 2>, N> turning_points(
      const Array<Orbit, N>& orbits, int chord_range) {
    Array<Array<int, 2>, N> low{};
    int count = orbits[0].potential.objects + 1;
    for (; count > chord_range; count -= count / 2) {
      ERGODYN_VECTOR_LOOP
      for (int k = 0; k < N; ++k) {
        ERGODYN_UNROLL_INNER
        for (int side = 0; side < 2; ++side)
          low[k][side] += count / 2 & -orbits[k].is_inside(side, low[k][side] + count / 2);
      }
    }
    Array<Array<double, 2>, N> points;
    for (int k = 0; k < N; ++k) {
      ERGODYN_UNROLL_INNER
      for (int side = 0; side < 2; ++side) {
        const int inner =
            count > 1 ? orbits[k].last_knot_inside(side, low[k][side], count) : low[k][side];
        points[k][side] = orbits[k].turning_point_between(side, inner, inner + 1);
      }
    }
    return points;
  }

  /// A point on the orbit.
  struct Position {
    double radius;  ///< 0 if none was drawn, as for a circular orbit
    bool outward;   ///< whether the radial velocity is positive
    double phi;     ///< the potential of the other objects there
  };

  /// Draws a radius between the turning points (given as u) with the probability dr/√Q.
  ///
  /// Because Q is concave in u, it lies above the two chords from its roots to its value at the
  /// middle radius. That gives a strict envelope for rejection, which accepts half the trials or
  /// more. Drawing the distance from a turning point as x² removes the singularity there.
  template <class Draws>
  KOKKOS_FORCEINLINE_FUNCTION Position draw_position(const Array<double, 2>& turning_u,
                                                     Draws& draws) const {
    constexpr int max_trials = 64;
    constexpr double circular = 1e-7;  // the relative half-width below which an orbit is a circle
    const double pericentre = 1 / turning_u[0];
    const double apocentre = 1 / turning_u[1];
    const double half_width = (apocentre - pericentre) / 2;
    const double middle_u = 1 / (pericentre + half_width);
    const double middle_q = q({middle_u, potential.at(middle_u)});
    const double outer_weight = math::sqrt(apocentre * middle_u);  // the inner half's weight is 1
    for (int trial = 0; trial < max_trials && half_width > circular * apocentre && middle_q > 0;
         ++trial) {
      const RandomBlock bits = draws.block();
      const bool outer = uniform_from_bits(bits[2]) * (1 + outer_weight) > 1;
      const double x = uniform_from_bits(bits[0], bits[1]);
      const double r = outer ? apocentre - half_width * x * x : pericentre + half_width * x * x;
      const Knot here{1 / r, potential.at(1 / r)};
      const double q_here = q(here);
      const double y = uniform_from_bits(bits[3]) * (outer ? outer_weight : 1);
      if (y * y * q_here >= middle_q * x * x) continue;
      return {r, (bits[1] & 1U) != 0, potential_of_others(here)};
    }
    return {};
  }
};

/// The orbit of object i. An object that an encounter has appended in this step has no knot of its
/// own, so its potential is interpolated.
KOKKOS_FORCEINLINE_FUNCTION Orbit orbit_of(const Objects& objects, const Potential& potential,
                                           Index i) {
  const double u = 1 / objects(i, radius);
  const double phi_of_others = math::fma(
      objects(i, mass), u, i < potential.objects ? potential.knots[i + 1].phi : potential.at(u));
  const double j = objects(i, radius) * objects(i, v_t);
  return {potential, objects(i, mass), u, objects.speed_squared(i) / 2 + phi_of_others, j * j};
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
/// if it has the escape energy, or if its apocentre lies beyond the tidal radius.
template <class Generator>
struct DrawPositions {
  /// Without a tide, an apocentre beyond 10⁸ median radii counts as an escape.
  static constexpr double min_relative_u = 1e-8;

  Objects objects;
  Potential potential;
  Dice<Generator> dice;
  double tidal_u;        ///< 1 over the tidal radius, or 0 for none
  double escape_energy;  ///< per unit mass; 0, or below that with TidalEscape::energy
  SortBuffers out;
  Counters* counters;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Orbit orbit = orbit_of(objects, potential, i);
    const Array<double, 2> turning_u{out.records[i].signed_v_t, out.records[i].old_u};
    const double kinetic = objects.speed_squared(i) / 2;
    const double old_phi = orbit.energy - kinetic;
    Orbit::Position next{HUGE_VAL, false, 0};
    SortKey key = absorbed_key;
    if (orbit.mass == 0) {  // it has been joined to its neighbour
      fetch_add(&counters->absorbed, 1);
    } else if (orbit.energy >= escape_energy ||
               turning_u[1] <= math::max(tidal_u, min_relative_u * potential.median_u())) {
      fetch_add(&counters->escaped, 1);
      key = escaper_key(objects(i, id));
    } else {
      auto draws = dice.of(objects(i, id), for_position);
      next = orbit.draw_position(turning_u, draws);
      if (next.radius == 0) next = {objects(i, radius), objects(i, v_r) > 0, old_phi};
      key = radius_key(next.radius, potential.median_u());
    }
    const double new_v_t = objects(i, v_t) * (objects(i, radius) / next.radius);
    out.put(i, key,
            {next.radius, orbit.mass, objects(i, reach), next.outward ? new_v_t : -new_v_t,
             orbit.own_u, kinetic - objects(i, owed_energy) + (old_phi - next.phi) / 2,
             objects(i, id), objects(i, link)});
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
    // The columns hold the intermediate values that SortRecord describes.
    const double old_u = objects(i, v_t);
    const double kinetic =
        objects(i, owed_energy) + math::fma(objects(i, mass), math::min(old_u, here.u) - here.u,
                                            potential.at(old_u) - here.phi) /
                                      2;
    const double signed_v_t = objects(i, v_r);
    const double remainder = math::fma(-signed_v_t / 2, signed_v_t, kinetic);
    const double radial_kinetic = bound ? math::max(remainder, 0.0) : 0;
    objects(i, v_r) = ::copysign(math::sqrt(2 * radial_kinetic), signed_v_t);
    objects(i, v_t) = math::abs(signed_v_t);
    objects(i, owed_energy) = radial_kinetic - remainder;
    if (!bound) objects(i, radius) = 1 / old_u;
  }
};

}  // namespace ergodyn::detail::cluster
