// The limiting masses of remnants, and the radii and luminosities of the stars that a cluster keeps
// without a track: remnants and stripped cores. Everything is in solar units.
#pragma once

#include <ergodyn/core/array.hpp>
#include <ergodyn/models/cluster/stellar/state.hpp>

namespace ergodyn::detail::stellar {

/// A degenerate core that reaches this mass collapses by electron capture, or explodes.
inline constexpr double max_white_dwarf_mass = 1.38;
inline constexpr double max_neutron_star_mass = 2.5;
/// Every remnant is smaller than this, and every living star larger.
inline constexpr double max_remnant_radius = 0.05;

/// The radius of a remnant. A white dwarf's is from Nauenberg, "Analytic approximations to the
/// mass-radius relation and energy of zero-temperature stars".
KOKKOS_INLINE_FUNCTION double remnant_radius(StellarType type, double mass) {
  constexpr double schwarzschild_radius = 4.245e-6;  // of the Sun
  constexpr double neutron_star_radius = 1.7e-5;     // 12 km
  constexpr double chandrasekhar_mass = 1.44;
  if (type == StellarType::black_hole) return schwarzschild_radius * mass;
  if (type != StellarType::white_dwarf) return neutron_star_radius;
  const double x = ::pow(mass / chandrasekhar_mass, 2. / 3);
  return math::max(neutron_star_radius, 0.0115 * math::sqrt(math::max(0.0, 1 / x - x)));
}

/// The radius and the luminosity of a naked helium star at the start of its helium burning:
/// equations 78 and 77 of Hurley, Pols and Tout, "Comprehensive analytic formulae for stellar
/// evolution as a function of mass and metallicity".
KOKKOS_INLINE_FUNCTION Array<double, 2> helium_star_structure(double m) {
  return {0.2391 * ::pow(m, 4.6) / (m * m * m * (m + 0.162) + 0.0065),
          15262 * ::pow(m, 10.25) /
              (::pow(m, 9) + 29.54 * ::pow(m, 7.5) + 31.18 * ::pow(m, 6) + 0.0469)};
}

}  // namespace ergodyn::detail::stellar
