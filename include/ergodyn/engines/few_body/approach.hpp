// Initial conditions for a few-body encounter, with G = 1. Two systems, each a single star or a
// binary, start far apart on a hyperbola with a given speed at infinity and impact parameter. The
// plane of the hyperbola, and the orientation and phase of each binary, are drawn at random.
// Scattering experiments and the strong encounters of a star cluster both start here.
#pragma once

#include <ergodyn/engines/few_body/encounter.hpp>
#include <ergodyn/policies/random.hpp>

namespace ergodyn {
namespace detail::few_body {

/// A unit vector perpendicular to the unit vector `axis`, at the azimuth 2π `turns` about it. The
/// basis is that of Duff and others, "Building an orthonormal basis, revisited".
KOKKOS_INLINE_FUNCTION Vector3 perpendicular_to(const Vector3& axis, double turns) {
  const double sign = axis[2] < 0 ? -1 : 1;
  const double a = -1 / (sign + axis[2]);
  const double b = axis[0] * axis[1] * a;
  const auto phase = math::sincos(2 * math::pi * turns);
  return plus_times(
      times(phase.cos, Vector3{1 + sign * axis[0] * axis[0] * a, sign * b, -sign * axis[0]}),
      phase.sin, Vector3{b, sign + axis[1] * axis[1] * a, -axis[1]});
}

/// An isotropic unit vector, from two random words.
KOKKOS_INLINE_FUNCTION Vector3 random_direction(std::uint32_t z_bits, std::uint32_t azimuth_bits) {
  const double z = 2 * uniform_from_bits(z_bits) - 1;
  const auto phase = math::sincos(2 * math::pi * uniform_from_bits(azimuth_bits));
  return {math::sqrt(1 - z * z) * phase.cos, math::sqrt(1 - z * z) * phase.sin, z};
}

/// Writes the one or two bodies of `system` to `out`, with their centre of mass at x and v, and
/// returns the end of what it wrote. A binary gets a random orientation and mean anomaly.
KOKKOS_INLINE_FUNCTION Body* append_bodies(const StarSystem& system, const Vector3& x,
                                           const Vector3& v, const RandomBlock& bits, Body* out) {
  out[0] = {system.first, x, v};
  if (!system.is_binary()) return out + 1;
  const double a = system.semi_major_axis;
  const double e = system.eccentricity;
  const Vector3 major_axis = random_direction(bits[0], bits[1]);
  // The orbit starts at apocentre, and runs for a random part of its period.
  KeplerOrbit orbit{system.mass(), times(a * (1 + e), major_axis),
                    times(math::sqrt(system.mass() / a * (1 - e) / (1 + e)),
                          perpendicular_to(major_axis, uniform_from_bits(bits[2])))};
  orbit.advance(2 * math::pi * a * math::sqrt(a / system.mass()) * uniform_from_bits(bits[3]));
  for (int k = 0; k < 2; ++k) {
    const double share = (k == 0 ? -system.second.mass : system.first.mass) / system.mass();
    out[k] = {k == 0 ? system.first : system.second, plus_times(x, share, orbit.x),
              plus_times(v, share, orbit.v)};
  }
  return out + 2;
}

}  // namespace detail::few_body

/// The impact parameter that brings two bodies of total mass `mass`, with the relative speed
/// `speed` at infinity, to the closest distance `pericentre`. It includes gravitational focusing.
KOKKOS_INLINE_FUNCTION double impact_parameter(double pericentre, double mass, double speed) {
  return math::sqrt(pericentre * (pericentre + 2 * mass / (speed * speed)));
}

/// Starts an encounter of two systems that approach each other from far away. Nothing is checked.
///
/// @param first, second single stars, or binaries that are not degenerate
/// @param velocity of `second` relative to `first` at infinity; not zero
/// @param impact the impact parameter, 0 or more
/// @param draws a source of random numbers such as `Draws`; its `block()` is called three times
template <class Draws>
KOKKOS_FUNCTION Encounter approach(const StarSystem& first, const StarSystem& second,
                                   const Vector3& velocity, double impact, Draws& draws) {
  using namespace detail::few_body;
  constexpr double start_distance = 1e4;  // in units of the systems' sizes plus the pericentre
  const double mass = first.mass() + second.mass();
  const double speed = norm(velocity);
  const Vector3 forward = times(1 / speed, velocity);
  const Vector3 sideways = perpendicular_to(forward, detail::uniform_from_bits(draws.block()[0]));
  const double size =
      first.semi_major_axis + second.semi_major_axis + first.first.radius + second.first.radius;
  const double pericentre =
      impact * impact * speed * speed /
      (mass + math::sqrt(mass * mass + impact * impact * squared(velocity) * squared(velocity)));
  const double r =
      start_distance * (size + pericentre > 0 ? size + pericentre : mass / (speed * speed));
  // At the distance r, the line between the systems has turned by an angle θ from the asymptote.
  // With b the impact parameter and k = M/(b v²), b/r = sin θ + k (1 − cos θ).
  // `inward` is the radial speed there, over the speed at infinity.
  const double inward = math::sqrt(1 + 2 * mass / (r * speed * speed) - impact * impact / (r * r));
  const double tan_half = impact / (r * (1 + inward));  // tan θ/2
  const double cosine = (1 - tan_half * tan_half) / (1 + tan_half * tan_half);
  const double sine = 2 * tan_half / (1 + tan_half * tan_half);
  const Vector3 radial = plus_times(times(-cosine, forward), sine, sideways);
  const Vector3 tangential = plus_times(times(sine, forward), cosine, sideways);
  const Vector3 x = times(r, radial);
  const Vector3 v = plus_times(times(-speed * inward, radial), speed * impact / r, tangential);

  // Encounter needs the binaries first. The system that comes first is put at the origin, where
  // the separation of its stars loses no digits.
  Body bodies[Encounter::max_bodies];
  Body* end = bodies;
  for (int k = 0; k < 2; ++k) {
    // Slot 0 takes `first` if that is a binary, and otherwise `second`.
    const bool is_second = (k == 0) != first.is_binary();
    const double side = k == 0 ? 0.0 : is_second ? 1.0 : -1.0;
    end = append_bodies(is_second ? second : first, times(side, x), is_second ? v : Vector3{},
                        draws.block(), end);
  }
  Encounter result = Encounter::of(bodies, static_cast<int>(end - bodies),
                                   int{first.is_binary()} + int{second.is_binary()});
  result.energy =
      first.energy() + second.energy() + first.mass() * second.mass() / mass * speed * speed / 2;
  return result;
}

}  // namespace ergodyn
