// Two systems that come in from afar, turned and phased at random.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn {
namespace detail::few_body {

/// Of length 1, square to `along`, which has that length too, and turned about it by a fraction of
/// a circle.
KOKKOS_INLINE_FUNCTION Vector3 square_to(const Vector3& along, double turn) {
  // Duff and others, "Building an orthonormal basis, revisited".
  const double sign = along[2] < 0 ? -1 : 1;
  const double a = -1 / (sign + along[2]);
  const double b = along[0] * along[1] * a;
  const auto phase = math::sincos(2 * math::pi * turn);
  return plus_times(
      times(phase.cos, Vector3{1 + sign * along[0] * along[0] * a, sign * b, -sign * along[0]}),
      phase.sin, Vector3{b, sign + along[1] * along[1] * a, -along[1]});
}

KOKKOS_INLINE_FUNCTION Vector3 any_direction(std::uint32_t height, std::uint32_t turn) {
  const double z = 2 * unit(height) - 1;
  const auto phase = math::sincos(2 * math::pi * unit(turn));
  return {math::sqrt(1 - z * z) * phase.cos, math::sqrt(1 - z * z) * phase.sin, z};
}

/// Writes its stars, and returns the place after them.
KOKKOS_INLINE_FUNCTION Body* lay_out(const StarSystem& system, const Vector3& x, const Vector3& v,
                                     const RandomBlock& bits, Body* to) {
  to[0] = {system.first, x, v};
  if (!system.is_binary()) return to + 1;
  const double a = system.semi_major_axis;
  const double e = system.eccentricity;
  const Vector3 major = any_direction(bits[0], bits[1]);
  Kepler orbit{
      system.mass(), times(a * (1 + e), major),
      times(math::sqrt(system.mass() / a * (1 - e) / (1 + e)), square_to(major, unit(bits[2])))};
  orbit.advance(2 * math::pi * a * math::sqrt(a / system.mass()) * unit(bits[3]));
  for (int k = 0; k < 2; ++k) {
    const double share = (k == 0 ? -system.second.mass : system.first.mass) / system.mass();
    to[k] = {k == 0 ? system.first : system.second, plus_times(x, share, orbit.x),
             plus_times(v, share, orbit.v)};
  }
  return to + 2;
}

}  // namespace detail::few_body

/// The impact parameter at which two masses that begin at that speed come that close.
KOKKOS_INLINE_FUNCTION double impact_for(double pericentre, double mass, double speed) {
  return math::sqrt(pericentre * (pericentre + 2 * mass / (speed * speed)));
}

/// `velocity` is the second's from the first, at infinity, and not 0. `draws` has `block()`.
template <class Draws>
KOKKOS_FUNCTION Encounter approach(const StarSystem& first, const StarSystem& second,
                                   const Vector3& velocity, double impact, Draws& draws) {
  using namespace detail::few_body;
  const double mass = first.mass() + second.mass();
  const double speed = norm(velocity);
  const Vector3 ahead = times(1 / speed, velocity);
  const Vector3 aside = square_to(ahead, detail::unit(draws.block()[0]));
  // On the hyperbola, which has turned the line between them by an angle θ: with b the impact and
  // k = M/(b v²), b/r = sin θ + k (1 − cos θ).
  const double size =
      first.semi_major_axis + second.semi_major_axis + first.first.radius + second.first.radius;
  const double pericentre =
      impact * impact * speed * speed /
      (mass + math::sqrt(mass * mass + impact * impact * squared(velocity) * squared(velocity)));
  const double r = 1e4 * (size + pericentre > 0 ? size + pericentre : mass / (speed * speed));
  const double inward = math::sqrt(1 + 2 * mass / (r * speed * speed) - impact * impact / (r * r));
  const double half = impact / (r * (1 + inward));  // tan θ/2
  const double cosine = (1 - half * half) / (1 + half * half);
  const double sine = 2 * half / (1 + half * half);
  const Vector3 out = plus_times(times(-cosine, ahead), sine, aside);
  const Vector3 round = plus_times(times(sine, ahead), cosine, aside);
  const Vector3 x = times(r, out);
  const Vector3 v = plus_times(times(-speed * inward, out), speed * impact / r, round);

  Body bodies[Encounter::most];
  Body* end = bodies;
  for (int k = 0; k < 2; ++k) {  // binaries come first, and one is at the origin
    const bool moves = (k == 0) != first.is_binary();
    end = lay_out(moves ? second : first,
                  times(k == 0  ? 0.0
                        : moves ? 1.0
                                : -1.0,
                        x),
                  moves ? v : Vector3{}, draws.block(), end);
  }
  Encounter made = Encounter::of(bodies, static_cast<int>(end - bodies),
                                 int{first.is_binary()} + int{second.is_binary()});
  made.energy =
      first.energy() + second.energy() + first.mass() * second.mass() / mass * speed * speed / 2;
  return made;
}

}  // namespace ergodyn
