// How a star loses mass: in winds while it lives, and in the supernova that may end its life.
#pragma once

#include <ergodyn/models/cluster/stellar/detail/landmarks.hpp>
#include <ergodyn/models/cluster/stellar/detail/structure.hpp>
#include <ergodyn/models/cluster/stellar/track.hpp>

namespace ergodyn::detail::stellar {

/// A helium core below this mass leaves a degenerate core, and a heavier one an iron core.
inline constexpr double min_iron_helium_core = 2.25;

/// The rate of a star's wind, in solar masses a year, as Belczynski and others combine the fits in
/// "On the maximum mass of stellar black holes" (2010). `metals` is Z over the Sun's Z.
inline double wind_rate(const TrackRow& star, double metals, bool on_agb) {
  using std::log10, std::pow;
  const double m = star.mass;
  const double r = star.radius;
  const double l = star.luminosity;
  if (star.type == StellarType::helium_star) return 1e-13 * pow(l, 1.5) * pow(metals, 0.86);
  if (l > 6e5 && r * std::sqrt(l) > 1e5) return 1.5e-4;  // a luminous blue variable

  // Vink, de Koter and Lamers, "Mass-loss predictions for O and B stars as a function of
  // metallicity" (2001), on the two sides of the bistability jump.
  const double kelvin = solar_temperature * std::sqrt(std::sqrt(l) / r);
  if (kelvin > 25000) {
    const double t = log10(std::min(kelvin, 5e4) / 4e4);  // the fit ends at 50000 K
    return pow(10, -6.697 + 2.194 * log10(l / 1e5) - 1.313 * log10(m / 30) -
                       1.226 * log10(2.6 / 2) + 0.933 * t - 10.92 * t * t + 0.85 * log10(metals));
  }
  if (kelvin > 12500) {
    return pow(10, -6.688 + 2.210 * log10(l / 1e5) - 1.339 * log10(m / 30) -
                       1.601 * log10(1.3 / 2) + 1.07 * log10(kelvin / 2e4) + 0.85 * log10(metals));
  }

  // A cool star has the strongest of the winds in section 7.1 of Hurley, Pols and Tout: those of
  // Reimers with η = 0.5, of Nieuwenhuijzen and de Jager, and of Vassiliadis and Wood.
  double rate = star.type == StellarType::giant ? 0.5 * 4e-13 * l * r / m : 0;
  if (l > 4000)
    rate = std::max(rate, 9.6e-15 * std::sqrt(metals) * pow(r, 0.81) * pow(l, 1.24) * pow(m, 0.16));
  if (!on_agb) return rate;
  const double period = pow(10, std::min(3.3, -2.07 - 0.9 * log10(m) + 1.94 * log10(r)));  // days
  const double superwind = pow(10, -11.4 + 0.0125 * (period - 100 * std::max(m - 2.5, 0.0)));
  return std::max(rate, std::min(superwind, 1.36e-9 * l));
}

/// The carbon-oxygen core with which a helium core explodes: Hurley, Pols and Tout's equation 75.
inline double final_carbon_core(double helium_core) { return 0.773 * helium_core - 0.35; }

/// The share of a star's mass outside the central solar mass that falls back in its supernova. This
/// is the rapid explosion of Fryer and others, "Compact remnant mass function: dependence on the
/// explosion mechanism and metallicity" (2012).
inline double fallback_share(double mass, double carbon_core) {
  if (carbon_core < 6) return std::max(0.2, 0.286 * carbon_core - 0.514) / (mass - 1);
  if (carbon_core < 7 || carbon_core >= 11) return 1;
  return 1 - (0.25 - 1.275 / (mass - 1)) * (11 - carbon_core);
}

/// The remnant of a star of this age and mass, with these helium and carbon-oxygen cores.
inline TrackRow remnant_of(double age, double mass, double helium_core, double carbon_core) {
  constexpr double electron_capture_kick = 20;  // km/s
  constexpr double kept_by_black_hole = 0.9;    // neutrinos take the rest
  const auto remnant = [&](StellarType type, double remnant_mass, double kick) {
    return TrackRow{.age = age, .type = type, .mass = remnant_mass, .kick = kick};
  };
  // A neutron star's binding energy is 0.075 times the square of its gravitational mass.
  const auto neutron_star = [](double baryons) {
    return (std::sqrt(1 + 0.3 * baryons) - 1) / 0.15;
  };

  if (mass <= max_white_dwarf_mass) return remnant(StellarType::white_dwarf, mass, 0);
  if (helium_core < min_iron_helium_core) {
    return remnant(StellarType::neutron_star, neutron_star(max_white_dwarf_mass),
                   electron_capture_kick);
  }
  // Belczynski and others, "The effect of pair-instability mass loss on black-hole mergers" (2016).
  if (helium_core > 45 && helium_core < 135) {
    return helium_core < 65 ? remnant(StellarType::black_hole, kept_by_black_hole * 45, 0)
                            : remnant(StellarType::no_remnant, 0, 0);
  }
  const double fallback = fallback_share(mass, carbon_core);
  const double baryons = 1 + fallback * (mass - 1);
  const double kick = pulsar_kick * (1 - fallback);
  return neutron_star(baryons) < max_neutron_star_mass
             ? remnant(StellarType::neutron_star, neutron_star(baryons), kick)
             : remnant(StellarType::black_hole, kept_by_black_hole * baryons, kick);
}

}  // namespace ergodyn::detail::stellar
