// An encounter of up to four stars, which can be stopped and taken up again. It works on the host
// and in a kernel.
#pragma once

#include <ergodyn/core/error.hpp>
#include <ergodyn/engines/few_body/detail/direct.hpp>
#include <ergodyn/engines/few_body/detail/hierarchy.hpp>

// Two inlined copies of a function may fuse different products and sums. Plain x86-64 fuses none,
// and needs the inlining to reach its AVX2 loops.
#if defined(__CUDA_ARCH__) || (defined(__x86_64__) && !defined(__FMA__))
#define ERGODYN_ONE_HOST_COPY
#else
#define ERGODYN_ONE_HOST_COPY ERGODYN_ONE_COPY
#endif

namespace ergodyn {

struct EncounterAccuracy {
  double tolerance = 1e-9;     ///< of a step, relative
  double perturbation = 1e-4;  ///< a binary in a weaker tide, over its own force, moves as a point
  Index most_steps = 100000;   ///< then it is given up

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require_within("an encounter's tolerance", tolerance, 1e-15, 1e-4);
    require_within("an encounter's perturbation", perturbation, 1e-15, 1e-2);
    require_within<Index>("an encounter's most steps", most_steps, 1, Index{1} << 40);
  }
};

/// All its members have 8 bytes, since a checkpoint holds it as it is. `{}` is empty, and over.
struct Encounter {
  static constexpr int most = detail::few_body::most_bodies;

  Array<Body, most> bodies{};  ///< their centre of mass is at rest, and anywhere
  Index count = 0;
  Index pairs = 0;  ///< those of the first bodies that began as binaries
  double energy = 0;
  double heat = 0;  ///< what mergers have taken from it
  Index mergers = 0;
  double time = 0;
  Index steps = 0;
  Index over = 1;
  double pace = 0.1;
  double scale = 0;    ///< of energies
  double contact = 0;  ///< even points merge this close

  /// Of two to four bodies, the first of which make up that many binaries.
  KOKKOS_FUNCTION static Encounter of(const Body* given, int number, int binaries = 0) {
    Encounter made{.count = number, .pairs = binaries, .over = 0, .contact = 1e300};
    for (int j = 0; j < number; ++j) {
      made.bodies[j] = given[j];
      for (int i = 0; i < j; ++i) {
        const double r = detail::few_body::norm(difference(given[i].position, given[j].position));
        made.scale += given[i].star.mass * given[j].star.mass / r;
        made.contact = math::min(made.contact, 1e-10 * r);
      }
    }
    made.come_to_rest();
    made.energy = made.energy_now();
    return made;
  }

  KOKKOS_FUNCTION double energy_now() const {
    double sum = 0;
    for (int j = 0; j < count; ++j) {
      sum += bodies[j].star.mass * squared(bodies[j].velocity) / 2;
      for (int i = 0; i < j; ++i)
        sum -= bodies[i].star.mass * bodies[j].star.mass /
               detail::few_body::norm(difference(bodies[i].position, bodies[j].position));
    }
    return sum;
  }

  /// Takes about that many more steps, unless it is over sooner. The bits do not depend on them.
  ERGODYN_ONE_HOST_COPY KOKKOS_FUNCTION void advance(const EncounterAccuracy& accuracy,
                                                     Index more = Index{1} << 41) {
    for (const Index end = steps + more; over == 0 && steps < end;) {
      while (merge_any()) ++mergers;
      detail::few_body::Hierarchy all = hierarchy(accuracy);
      if (all.is_settled() || steps >= accuracy.most_steps || !math::is_finite(time) ||
          pace < 1e-9) {
        over = 1;
        return;
      }
      all.lead_with_closest();
      const double leg = all.top_count == 2   ? fall(all)
                         : all.top_count == 3 ? integrate<3>(all, accuracy)
                                              : integrate<4>(all, accuracy);
      all.follow(leg);
      for (int i = 0; i < count; ++i) bodies[i] = {bodies[i].star, all.nodes[i].x, all.nodes[i].v};
      come_to_rest();
      time += leg;
    }
  }

  KOKKOS_FUNCTION detail::few_body::Hierarchy hierarchy(const EncounterAccuracy& accuracy) const {
    return {bodies.values, static_cast<int>(count), accuracy.perturbation, contact};
  }

 private:
  static constexpr int steps_a_leg = 16;

  KOKKOS_FUNCTION void come_to_rest() {
    double mass = 0;
    Vector3 momentum{};
    for (int i = 0; i < count; ++i) {
      mass += bodies[i].star.mass;
      momentum = plus_times(momentum, bodies[i].star.mass, bodies[i].velocity);
    }
    for (int i = 0; i < count; ++i)
      bodies[i].velocity = plus_times(bodies[i].velocity, -1 / mass, momentum);
  }

  KOKKOS_FUNCTION bool merge_any() {
    for (int j = 1; j < count; ++j) {
      for (int i = 0; i < j; ++i) {
        Body& a = bodies[i];
        const Body b = bodies[j];
        const Vector3 d = difference(b.position, a.position);
        if (!(detail::few_body::norm(d) < math::max(contact, a.star.radius + b.star.radius)))
          continue;
        const double share = b.star.mass / (a.star.mass + b.star.mass);
        a = {merged(a.star, b.star), plus_times(a.position, share, d),
             plus_times(a.velocity, share, difference(b.velocity, a.velocity))};
        bodies[j] = bodies[static_cast<int>(--count)];
        const double left = energy_now();
        heat += energy - left;
        energy = left;
        return true;
      }
    }
    return false;
  }

  /// Two tops go straight to where they next matter to each other.
  KOKKOS_FUNCTION double fall(detail::few_body::Hierarchy& all) {
    detail::few_body::Kepler orbit = orbit_of(all.top(0), all.top(1));
    const double limit = all.limit(all.top(0), all.top(1));
    const double leg = orbit.fall_to(math::max(0.99 * limit, (limit + orbit.pericentre()) / 2));
    all.top(0).x = all.top(0).v = {};
    all.top(1).x = orbit.x;
    all.top(1).v = orbit.v;
    steps += 2;
    return leg;
  }

  template <int N>
  KOKKOS_FUNCTION double integrate(detail::few_body::Hierarchy& all,
                                   const EncounterAccuracy& accuracy) {
    detail::few_body::Direct<N> points{{all.top(0).mass}, {}, {}, {}};
    ERGODYN_UNROLL
    for (int j = 1; j < N; ++j) {
      points.mass[j] = all.top(j).mass;
      points.x[j - 1] = difference(all.top(j).x, all.top(0).x);
      points.v[j - 1] = difference(all.top(j).v, all.top(0).v);
      ERGODYN_UNROLL
      for (int i = 0; i < j; ++i)
        points.limits[j * (j - 1) / 2 + i] = all.limit(all.top(i), all.top(j));
    }
    const auto done = points.integrate(steps_a_leg, accuracy.tolerance, scale, pace);
    all.top(0).x = all.top(0).v = {};
    ERGODYN_UNROLL
    for (int j = 1; j < N; ++j) {
      all.top(j).x = points.x[j - 1];
      all.top(j).v = points.v[j - 1];
    }
    steps += done.steps;
    return done.time;
  }
};

}  // namespace ergodyn
