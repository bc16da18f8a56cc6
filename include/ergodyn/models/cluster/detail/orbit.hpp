// An object's orbit in the potential of all the others: its turning points by bisection, and a
// place on it by rejection.
#pragma once

#include <ergodyn/models/cluster/detail/potential.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn::detail::cluster {

struct Orbit {
  Potential potential;
  double mass;
  double own;     ///< the u of its own shell, which is on the orbit
  double energy;  ///< for each unit of mass
  double j2;      ///< the square of its angular momentum, likewise

  KOKKOS_FORCEINLINE_FUNCTION double others(const Knot& knot) const {
    return math::fma(mass, math::min(knot.u, own), knot.phi);
  }

  /// The square of the radial velocity. It is concave in u.
  KOKKOS_FORCEINLINE_FUNCTION double q(const Knot& knot) const {
    return math::fma(-j2 * knot.u, knot.u, 2 * (energy - others(knot)));
  }

  /// The u between a knot that is reached and one that is not. There q is a parabola.
  KOKKOS_FORCEINLINE_FUNCTION double turn(const Knot& in, const Knot& out) const {
    const double width = out.u - in.u;
    const double a = j2 * width * width;
    const double b = 2 * math::fma(-j2 * in.u, width, others(in) - others(out));
    const double c = math::max(0.0, q(in));
    const double root = math::sqrt(math::fma(b, b, 4 * a * c));
    const double share = (b < 0 ? 2 * c : b + root) / (b < 0 ? root - b : 2 * a);
    return share < 1 ? math::fma(share, width, in.u) : out.u;
  }

  /// Whether a knot comes before the pericentre, on side 0, or before the apocentre.
  KOKKOS_FORCEINLINE_FUNCTION int precedes(int side, int k) const {
    const Knot knot = potential.knots[k];
    return side == 0 ? int{knot.u > own} & int{q(knot) < 0}
                     : int{knot.u >= own} | int{q(knot) >= 0};
  }

  KOKKOS_FORCEINLINE_FUNCTION double turn_between(int side, int before, int after) const {
    return turn(potential.knots[side == 0 ? after : before],
                potential.knots[side == 0 ? before : after]);
  }

  /// The last of so many knots that precedes. The potential is so smooth that their chord nearly
  /// always finds it, in fewer trips to memory than a bisection.
  KOKKOS_FORCEINLINE_FUNCTION int last_before(int side, int from, int count) const {
    const int guess = potential.knot_within(turn_between(side, from, from + count));
    if (precedes(side, guess) > precedes(side, guess + 1)) return guess;
    for (; count > 1; count -= count / 2) from += count / 2 & -precedes(side, from + count / 2);
    return from;
  }

  /// The u of the pericentre and of the apocentre of each, if it is bound. All orbits try the same
  /// knots first, so those stay in the cache; and several at once hide each other's waits. The last
  /// `near` are left to `last_before`.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Array<double, 2>, N> turning_points(
      const Array<Orbit, N>& orbits, int near) {
    Array<Array<int, 2>, N> last{};
    int count = orbits[0].potential.objects + 1;
    for (; count > near; count -= count / 2) {
      ERGODYN_VECTOR_LOOP
      for (int k = 0; k < N; ++k) {
        ERGODYN_UNROLL_INNER
        for (int side = 0; side < 2; ++side)
          last[k][side] += count / 2 & -orbits[k].precedes(side, last[k][side] + count / 2);
      }
    }
    Array<Array<double, 2>, N> turns;
    for (int k = 0; k < N; ++k) {
      ERGODYN_UNROLL_INNER
      for (int side = 0; side < 2; ++side) {
        const int before =
            count > 1 ? orbits[k].last_before(side, last[k][side], count) : last[k][side];
        turns[k][side] = orbits[k].turn_between(side, before, before + 1);
      }
    }
    return turns;
  }

  struct Place {
    double radius;  ///< 0 if the orbit is a circle
    bool outward;
    double others;
  };

  /// With the chance dr/√q. Being concave, q lies above the two chords from its roots to its value
  /// halfway, which gives an envelope that is sure, and that takes half the trials or more.
  template <class Draws>
  KOKKOS_FORCEINLINE_FUNCTION Place place(const Array<double, 2>& turns, Draws& draws) const {
    const double least = 1 / turns[0];
    const double most = 1 / turns[1];
    const double half = (most - least) / 2;
    const double middle = 1 / (least + half);
    const double peak = q({middle, potential.at(middle)});
    const double weight = math::sqrt(most * middle);  // the outer half's; the inner's is 1
    for (int trial = 0; trial < 64 && half > 1e-7 * most && peak > 0; ++trial) {
      const RandomBlock bits = draws.block();
      const bool outer = unit(bits[2]) * (1 + weight) > 1;
      const double x = unit(bits[0], bits[1]);
      const double r = outer ? most - half * x * x : least + half * x * x;
      const Knot here{1 / r, potential.at(1 / r)};
      const double radial = q(here);
      const double y = unit(bits[3]) * (outer ? weight : 1);
      if (y * y * radial >= peak * x * x) continue;
      return {r, (bits[1] & 1U) != 0, others(here)};
    }
    return {};
  }
};

}  // namespace ergodyn::detail::cluster
