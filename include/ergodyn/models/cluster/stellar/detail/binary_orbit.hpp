// What stellar evolution does to the orbit of a binary: Roche lobes, supernovae and gravitational
// waves. Masses are in solar masses, lengths in solar radii, times in Myr and speeds in km/s.
#pragma once

#include <ergodyn/engines/few_body/approach.hpp>

namespace ergodyn::detail::cluster {

inline constexpr double light_speed = 299792.458;
/// √(GM/R) of the Sun, which is the unit of speed if G = 1.
inline constexpr double solar_speed = 436.76185;
/// The solar radii that 1 km/s covers in a Myr.
inline constexpr double solar_radii_per_myr = 3.15576e13 / 6.957e5;

/// The Roche lobe's radius over the separation, for a star of q times its companion's mass, from
/// Eggleton, "Approximations to the radii of Roche lobes".
KOKKOS_INLINE_FUNCTION double roche_lobe(double q) {
  const double root = ::cbrt(q);
  return 0.49 * root * root / (0.6 * root * root + ::log(1 + root));
}

/// The separation at which `star` fills its Roche lobe.
KOKKOS_INLINE_FUNCTION double contact_separation(const Star& star, const Star& companion) {
  return star.radius / roche_lobe(star.mass / companion.mass);
}

/// The pericentre at which either star of a binary fills its Roche lobe. Any units will do.
KOKKOS_INLINE_FUNCTION double contact_separation(const StarSystem& binary) {
  return math::max(contact_separation(binary.first, binary.second),
                   contact_separation(binary.second, binary.first));
}

/// Whether a star of the binary fills its Roche lobe at pericentre. Any units will do.
KOKKOS_INLINE_FUNCTION bool overflows(const StarSystem& binary) {
  const double pericentre = binary.semi_major_axis * (1 - binary.eccentricity);
  // No lobe is smaller than 0.45 (m/M)^⅓ of the separation, which is far quicker to test.
  const auto is_well_inside = [&](const Star& star) {
    const double lobe = 0.45 * pericentre;
    return star.radius * star.radius * star.radius * binary.mass() < lobe * lobe * lobe * star.mass;
  };
  return !(is_well_inside(binary.first) && is_well_inside(binary.second)) &&
         pericentre <= contact_separation(binary);
}

/// The orbit-averaged losses to gravitational waves of Peters, "Gravitational radiation and the
/// motion of two point masses". The orbit is described by its semi-major axis a and its semi-latus
/// rectum p = a (1 − e²), which stay accurate as e approaches 1.
struct GravitationalWaves {
  using Orbit = Array<double, 2>;  ///< a and p

  double beta;  ///< Peters's β = 64 G³ m₁ m₂ (m₁ + m₂) / 5c⁵

  KOKKOS_FUNCTION explicit GravitationalWaves(const StarSystem& binary) {
    constexpr double v2_over_c2 = solar_speed * solar_speed / (light_speed * light_speed);
    beta = 64. / 5 * v2_over_c2 * v2_over_c2 * v2_over_c2 * light_speed * solar_radii_per_myr *
           binary.first.mass * binary.second.mass * binary.mass();
  }

  KOKKOS_FUNCTION static Orbit orbit_of(const StarSystem& binary) {
    return {binary.semi_major_axis,
            binary.semi_major_axis * (1 - binary.eccentricity) * (1 + binary.eccentricity)};
  }
  KOKKOS_FUNCTION static double eccentricity_squared(const Orbit& orbit) {
    return math::max(0.0, 1 - orbit[1] / orbit[0]);
  }

  /// da/dt and dp/dt.
  KOKKOS_FUNCTION Orbit rates(const Orbit& orbit) const {
    const auto [a, p] = orbit.values;
    const double e2 = eccentricity_squared(orbit);
    const double factor = -beta / (a * a * p * p * p * math::sqrt(p / a));
    return {factor * a * a * (1 + 73. / 24 * e2 + 37. / 96 * e2 * e2),
            factor * p * p * (1 + 7. / 8 * e2)};
  }

  /// Whether the orbit shrinks quickly enough to be followed: whether the merger is less than some
  /// 10⁶ Myr away. The time to it is about a⁴ (1 − e²)^3.5 / 4β, whose square needs no root.
  KOKKOS_FUNCTION bool is_significant(const Orbit& orbit) const {
    constexpr double max_time_scale = 5e6;
    const auto [a, p] = orbit.values;
    return a * p * (p * p) * (p * p) * (p * p) < beta * max_time_scale * (beta * max_time_scale);
  }
};

/// Shrinks a binary's orbit by gravitational waves for `duration`, or until a star fills its Roche
/// lobe if that is sooner. Returns the time that has passed.
KOKKOS_INLINE_FUNCTION double inspiral(StarSystem& binary, double duration) {
  using Orbit = GravitationalWaves::Orbit;
  constexpr double max_change = 0.05;  // of a, in one step of the classical Runge-Kutta method
  constexpr int max_steps = 2000;      // which shrink any orbit to nothing
  const GravitationalWaves waves(binary);
  Orbit y = GravitationalWaves::orbit_of(binary);
  if (!waves.is_significant(y)) return duration;
  const double contact = contact_separation(binary);
  const auto plus = [&](double h, const Orbit& k) {
    return Orbit{y[0] + h * k[0], y[1] + h * k[1]};
  };
  double left = duration;
  for (int step = 0; step < max_steps && left > 0 && y[1] > contact * (1 + binary.eccentricity);
       ++step) {
    const Orbit k1 = waves.rates(y);
    const double h = math::min(left, -max_change * y[0] / k1[0]);
    const Orbit k2 = waves.rates(plus(h / 2, k1));
    const Orbit k3 = waves.rates(plus(h / 2, k2));
    y = plus(h / 6, k1 + k2 + k2 + k3 + k3 + waves.rates(plus(h, k3)));
    binary.semi_major_axis = y[0];
    binary.eccentricity = math::sqrt(GravitationalWaves::eccentricity_squared(y));
    left -= h;
  }
  return duration - left;
}

/// A binary after a supernova. The velocities are in the frame of its old centre of mass.
struct ExplodedBinary {
  bool bound = false;
  double semi_major_axis = 0;  ///< if it is bound
  double eccentricity = 0;
  /// Of the two stars at infinity; or, if it is bound, both are that of its centre of mass.
  Array<Vector3, 2> velocities{};
};

/// Solves the two-body problem after star `which` of a binary has dropped to `remnant_mass`, which
/// may be 0, and has been given `kick`. `bits` choose the orbit's orientation and phase.
KOKKOS_INLINE_FUNCTION ExplodedBinary explode_in_binary(const StarSystem& binary, int which,
                                                        double remnant_mass, const Vector3& kick,
                                                        const RandomBlock& bits) {
  Body bodies[2];
  few_body::append_bodies(binary, {}, {}, bits, bodies);
  bodies[which].star.mass = remnant_mass;
  bodies[which].velocity = plus_times(bodies[which].velocity, 1 / solar_speed, kick);
  const few_body::KeplerOrbit orbit{bodies[0].star.mass + bodies[1].star.mass,
                                    difference(bodies[1].position, bodies[0].position),
                                    difference(bodies[1].velocity, bodies[0].velocity)};
  const double share = bodies[1].star.mass / orbit.mass;
  const Vector3 centre = times(solar_speed, plus_times(bodies[0].velocity, share, orbit.v));
  if (remnant_mass > 0 && orbit.binding() > 0)
    return {true, orbit.semi_major_axis(), orbit.eccentricity(), {centre, centre}};
  const Vector3 apart =
      remnant_mass > 0 ? times(solar_speed, orbit.velocity_at_infinity()) : Vector3{};
  return {false, 0, 0, {plus_times(centre, -share, apart), plus_times(centre, 1 - share, apart)}};
}

}  // namespace ergodyn::detail::cluster
