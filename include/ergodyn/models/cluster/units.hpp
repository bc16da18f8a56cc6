// Physical units for a star cluster. The simulation always has G = 1; a cluster that knows its unit
// of mass in solar masses and its unit of length in parsecs can also report in those and in Myr.
#pragma once

#include <ergodyn/core/math.hpp>
#include <ergodyn/io/text.hpp>

namespace ergodyn {

/// The physical size of a cluster's units, in which G = 1.
struct ClusterUnits {
  /// G, in pc (km/s)² per solar mass.
  static constexpr double gravity = 4.300917e-3;
  /// The solar radii in a parsec.
  static constexpr double solar_radii_per_pc = 3.0856775815e16 / 6.957e8;
  /// The time in which 1 km/s covers a parsec, in Myr.
  static constexpr double myr_per_pc_at_km_s = 3.0856775815e13 / 3.15576e13;

  double mass = 1;    ///< the unit of mass, in solar masses
  double length = 1;  ///< the unit of length, in parsecs

  /// The unit of speed, in km/s.
  KOKKOS_FUNCTION double speed() const { return math::sqrt(gravity * mass / length); }
  /// The dynamical unit of time, in Myr.
  KOKKOS_FUNCTION double time() const { return myr_per_pc_at_km_s * length / speed(); }
  /// The unit of length, in solar radii.
  KOKKOS_FUNCTION double solar_radii() const { return solar_radii_per_pc * length; }
};

/// A time since a cluster's start, in either of the two units that a user may give it in.
struct ClusterTime {
  double value = 0;     ///< in initial half-mass relaxation times, or else in Myr
  bool in_myr = false;  ///< whether `value` is in Myr, which needs a cluster with physical units

  /// Reads a number of relaxation times, or a number followed by Myr or Gyr. Throws an InputError,
  /// which starts with `name`, unless the text is such a time and is not negative.
  static ClusterTime parse(std::string_view name, std::string_view text) {
    const std::string lower = lower_case(trimmed(text));
    const bool physical = lower.ends_with("myr") || lower.ends_with("gyr");
    const std::optional<double> number =
        parse_number(trimmed(std::string_view(lower).substr(0, lower.size() - (physical ? 3 : 0))));
    require(
        number.value_or(-1) >= 0, name, " is '", text,
        "'; a time is a number of relaxation times, or ends in Myr or Gyr, and is not negative");
    return {number.value_or(0) * (lower.ends_with("gyr") ? 1000 : 1), physical};
  }
};

/// The tidal radius in parsecs of a cluster of `mass` solar masses, on a circular orbit of
/// `galactic_radius` kiloparsecs in a galaxy whose rotation curve is flat at 220 km/s.
inline double galactic_tidal_radius(double mass, double galactic_radius) {
  constexpr double circular_speed = 220;
  const double period_over_2_pi = 1000 * galactic_radius / circular_speed;
  return std::cbrt(ClusterUnits::gravity * mass * period_over_2_pi * period_over_2_pi / 2);
}

}  // namespace ergodyn
