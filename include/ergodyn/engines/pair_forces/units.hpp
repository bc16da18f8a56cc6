// The unit systems of molecular dynamics. They are LAMMPS's `units lj`, `real` and `metal`, with
// the constants that LAMMPS uses, so that the two programs agree to rounding.
#pragma once

#include <array>
#include <cstddef>

namespace ergodyn {

/// The units of all parameters, atoms and results of a model.
enum class Units {
  lj,     ///< reduced, or any consistent units in which Boltzmann's constant is 1
  real,   ///< Å, fs, g/mol, kcal/mol, K, atm, g/cm³ and poise
  metal,  ///< Å, ps, g/mol, eV, K, bar, g/cm³ and poise
};

/// The name of each of the Units in flags and files, in the order of the enum.
inline constexpr std::array<const char*, 3> unit_names{"lj", "real", "metal"};

/// The factors between the units of one system. All are 1 for Units::lj.
struct UnitConstants {
  double boltzmann = 1;  ///< energy per unit of temperature
  double kinetic = 1;    ///< energy per unit of mass × velocity²
  double pressure = 1;   ///< pressure per unit of energy / length³
  double density = 1;    ///< density per unit of mass / length³
  double viscosity = 1;  ///< viscosity per unit of pressure × time
  double metres = 1;     ///< the unit of length in SI units
  double seconds = 1;    ///< the unit of time in SI units
  double pascals = 1;    ///< the unit of pressure in SI units
};

/// Returns the constants of a system of units.
constexpr UnitConstants constants_of(Units units) {
  if (units == Units::lj) return {};
  const bool real = units == Units::real;
  const double seconds = real ? 1e-15 : 1e-12;
  const double pascals = real ? 101325 : 1e5;
  return {.boltzmann = real ? 0.0019872067 : 8.617343e-5,
          .kinetic = real ? 48.88821291 * 48.88821291 : 1.0364269e-4,
          .pressure = real ? 68568.415 : 1.6021765e6,
          .density = 1 / 0.602214129,
          .viscosity = 10 * pascals * seconds,
          .metres = 1e-10,
          .seconds = seconds,
          .pascals = pascals};
}

/// Returns the name of a system of units, as LAMMPS spells it.
constexpr const char* unit_name(Units units) { return unit_names[static_cast<std::size_t>(units)]; }

}  // namespace ergodyn
