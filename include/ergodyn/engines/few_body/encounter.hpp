// A gravitational encounter of two to four stars, and its integration, with G = 1.
//
// An encounter advances in short legs. Before each leg, stars that touch merge, and the rest are
// sorted into unperturbed binaries and triples (detail/hierarchy.hpp). Two such systems follow a
// Kepler orbit to their next close approach; three or four are integrated directly
// (detail/runge_kutta.hpp). One thread does all this, on the host or in a kernel, and may stop
// after any leg and continue later. approach.hpp sets encounters up, and outcome.hpp classifies
// them.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/few_body/detail/hierarchy.hpp>
#include <ergodyn/engines/few_body/detail/runge_kutta.hpp>

/// @cond
// Keeps a function out of line on the host, because two inlined copies may fuse different products
// and sums, and so give different bits. Plain x86-64 fuses none, and needs the inlining to reach
// its AVX2 loops.
#if defined(__CUDA_ARCH__) || (defined(__x86_64__) && !defined(__FMA__))
#define ERGODYN_ONE_HOST_COPY
#else
#define ERGODYN_ONE_HOST_COPY ERGODYN_NOINLINE
#endif
/// @endcond

namespace ergodyn {
namespace detail::few_body {
class WarpEncounter;
}  // namespace detail::few_body

/// The accuracy of an encounter's integration, and the limit on its length.
struct EncounterAccuracy {
  /// The error allowed in one step, relative to the smallest separation; from 10⁻¹⁵ to 10⁻⁴.
  double tolerance = 1e-9;
  /// A binary moves as a point mass while the tidal force on it is below this fraction of its own
  /// force; from 10⁻¹⁵ to 10⁻².
  double perturbation = 1e-4;
  /// After this many steps the encounter is given up as unresolved; from 1 to 2⁴⁰.
  Index max_steps = 100000;
  /// A star with a smaller radius than this is a compact remnant, which keeps its radius when it
  /// merges with another star; 0 or more.
  double compact_radius = 0;

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within("an encounter's tolerance", tolerance, 1e-15, 1e-4);
    require_within("an encounter's perturbation", perturbation, 1e-15, 1e-2);
    require_within<Index>("an encounter's max_steps", max_steps, 1, Index{1} << 40);
    require_within("an encounter's compact_radius", compact_radius, 0, 1e100);
  }
};

/// The state of an encounter of up to four stars. Make one with `Encounter::of` or `approach`,
/// call `advance`, and read the result with `scattering_of`. `Encounter{}` is empty and finished.
///
/// Checkpoints store this struct word for word, so every member has 8 bytes and the order is fixed.
struct Encounter {
  /// The largest number of stars in an encounter, which is 4.
  static constexpr int max_bodies = detail::few_body::max_bodies;

  /// The stars. Their centre of mass is at rest, but need not be at the origin.
  Array<Body, max_bodies> bodies{};
  Index count = 0;               ///< the number of `bodies` in use; each merger takes one away
  Index initial_binaries = 0;    ///< how many binaries came in, as bodies (0, 1) and then (2, 3)
  double energy = 0;             ///< the energy that the bodies would have without numerical error
  double dissipated_energy = 0;  ///< the energy that mergers have taken out of `energy`
  Index mergers = 0;             ///< the number of mergers so far
  double time = 0;               ///< the time since the start
  Index steps = 0;               ///< the steps so far, with rejected ones; a Kepler leg counts as 2
  Index finished = 1;            ///< 1 once the encounter has ended or was given up, and else 0
  double step_factor = 0.1;      ///< the next step, over the shortest time scale of any pair
  double energy_scale = 0;       ///< the magnitude of the potential energy at the start
  double contact_distance = 0;   ///< the distance at which even point masses merge

  /// Starts an encounter of `body_count` bodies, from 2 to 4, in the frame of their centre of mass.
  /// The first `binaries` pairs count as binaries when the outcome is classified. Nothing is
  /// checked.
  KOKKOS_FUNCTION static Encounter of(const Body* initial, int body_count, int binaries = 0) {
    constexpr double contact_fraction = 1e-10;  // of the smallest initial separation
    Encounter result{.count = body_count,
                     .initial_binaries = binaries,
                     .finished = 0,
                     .contact_distance = 1e300};
    for (int j = 0; j < body_count; ++j) {
      result.bodies[j] = initial[j];
      for (int i = 0; i < j; ++i) {
        const double r =
            detail::few_body::norm(difference(initial[i].position, initial[j].position));
        result.energy_scale += initial[i].star.mass * initial[j].star.mass / r;
        result.contact_distance = math::min(result.contact_distance, contact_fraction * r);
      }
    }
    result.remove_momentum();
    result.energy = result.current_energy();
    return result;
  }

  /// The kinetic plus potential energy of the bodies. It differs from `energy` by the numerical
  /// error.
  KOKKOS_FUNCTION double current_energy() const {
    double sum = 0;
    for (int j = 0; j < count; ++j) {
      sum += bodies[j].star.mass * squared(bodies[j].velocity) / 2;
      for (int i = 0; i < j; ++i)
        sum -= bodies[i].star.mass * bodies[j].star.mass /
               detail::few_body::norm(difference(bodies[i].position, bodies[j].position));
    }
    return sum;
  }

  /// Advances until the encounter is finished, or has taken at least `more_steps` further steps; it
  /// may take up to 63 more. The result has the same bits however the steps are split among calls.
  ERGODYN_ONE_HOST_COPY KOKKOS_FUNCTION void advance(const EncounterAccuracy& accuracy,
                                                     Index more_steps = Index{1} << 41) {
    for (const Index end = steps + more_steps; finished == 0 && steps < end;) {
      while (merge_one_pair(accuracy)) {
      }
      Hierarchy trees = hierarchy(accuracy);
      if (!begin_leg(trees, accuracy)) return;
      end_leg(trees, trees.root_count == 2   ? kepler_leg(trees)
                     : trees.root_count == 3 ? integrated_leg<3>(trees, accuracy)
                                             : integrated_leg<4>(trees, accuracy));
    }
  }

  /// The bodies, sorted into unperturbed binaries and triples. `advance` and `scattering_of` use
  /// it.
  KOKKOS_FUNCTION detail::few_body::Hierarchy hierarchy(const EncounterAccuracy& accuracy) const {
    return {bodies.values, static_cast<int>(count), accuracy.perturbation, contact_distance};
  }

 private:
  friend class detail::few_body::WarpEncounter;
  using Hierarchy = detail::few_body::Hierarchy;
  using LegProgress = detail::few_body::LegProgress;

  /// Below this the integration has stalled, and the encounter is given up.
  static constexpr double min_step_factor = 1e-9;

  /// The most steps of the next leg. Sorting the bodies costs as much as a dozen steps, and seldom
  /// finds anything new in an encounter that has lasted.
  KOKKOS_FUNCTION int steps_per_leg() const { return steps < 256 ? 16 : 64; }

  /// Finishes the encounter and returns false, if it has ended or must be given up. Otherwise
  /// prepares the trees for a leg.
  KOKKOS_FUNCTION bool begin_leg(Hierarchy& trees, const EncounterAccuracy& accuracy) {
    if (trees.is_resolved() || steps >= accuracy.max_steps || !math::is_finite(time) ||
        step_factor < min_step_factor) {
      finished = 1;
      return false;
    }
    trees.put_closest_first();
    return true;
  }

  /// After a leg has moved the roots of the trees, moves the bodies with them.
  KOKKOS_FUNCTION void end_leg(Hierarchy& trees, const LegProgress& leg) {
    trees.advance_inner_orbits(leg.time);
    for (int i = 0; i < count; ++i)
      bodies[i] = {bodies[i].star, trees.nodes[i].x, trees.nodes[i].v};
    remove_momentum();
    time += leg.time;
    steps += leg.steps;
  }

  /// Changes to the frame in which the centre of mass is at rest.
  KOKKOS_FUNCTION void remove_momentum() {
    double mass = 0;
    Vector3 momentum{};
    for (int i = 0; i < count; ++i) {
      mass += bodies[i].star.mass;
      momentum = plus_times(momentum, bodies[i].star.mass, bodies[i].velocity);
    }
    for (int i = 0; i < count; ++i)
      bodies[i].velocity = plus_times(bodies[i].velocity, -1 / mass, momentum);
  }

  /// Merges the first two stars that touch, conserving momentum. Returns false if none touch.
  KOKKOS_FUNCTION bool merge_one_pair(const EncounterAccuracy& accuracy) {
    for (int j = 1; j < count; ++j) {
      for (int i = 0; i < j; ++i) {
        Body& a = bodies[i];
        const Body b = bodies[j];
        const Vector3 d = difference(b.position, a.position);
        if (!(detail::few_body::norm(d) <
              math::max(contact_distance, a.star.radius + b.star.radius)))
          continue;
        const double share = b.star.mass / (a.star.mass + b.star.mass);
        const double smaller = math::min(a.star.radius, b.star.radius);
        a = {merged(a.star, b.star), plus_times(a.position, share, d),
             plus_times(a.velocity, share, difference(b.velocity, a.velocity))};
        if (smaller < accuracy.compact_radius) a.star.radius = smaller;
        bodies[j] = bodies[static_cast<int>(--count)];
        const double remaining = current_energy();
        dissipated_energy += energy - remaining;
        energy = remaining;
        ++mergers;
        return true;
      }
    }
    return false;
  }

  /// Moves the only two roots of the trees along their Kepler orbit to just inside their
  /// interaction distance.
  KOKKOS_FUNCTION static LegProgress kepler_leg(Hierarchy& trees) {
    detail::few_body::KeplerOrbit orbit = relative_orbit(trees.root(0), trees.root(1));
    const double limit = trees.interaction_distance(trees.root(0), trees.root(1));
    const double duration =
        orbit.fall_to(math::max(0.99 * limit, (limit + orbit.pericentre()) / 2));
    trees.root(0).x = trees.root(0).v = {};
    trees.root(1).x = orbit.x;
    trees.root(1).v = orbit.v;
    return {duration, 2};
  }

  /// Integrates N roots as point masses for up to `steps_per_leg` steps.
  template <int N>
  KOKKOS_FUNCTION LegProgress integrated_leg(Hierarchy& trees, const EncounterAccuracy& accuracy) {
    detail::few_body::DirectIntegrator<N> points{{trees.root(0).mass}, {}, {}, {}};
    ERGODYN_UNROLL
    for (int j = 1; j < N; ++j) {
      points.mass[j] = trees.root(j).mass;
      points.x[j - 1] = difference(trees.root(j).x, trees.root(0).x);
      points.v[j - 1] = difference(trees.root(j).v, trees.root(0).v);
      ERGODYN_UNROLL
      for (int i = 0; i < j; ++i)
        points.stop_distances[j * (j - 1) / 2 + i] =
            trees.interaction_distance(trees.root(i), trees.root(j));
    }
    const auto done =
        points.integrate(steps_per_leg(), accuracy.tolerance, energy_scale, step_factor);
    trees.root(0).x = trees.root(0).v = {};
    ERGODYN_UNROLL
    for (int j = 1; j < N; ++j) {
      trees.root(j).x = points.x[j - 1];
      trees.root(j).v = points.v[j - 1];
    }
    return done;
  }
};

}  // namespace ergodyn
