// The shipped external fields of molecular dynamics: gravity, and a flat wall.
#pragma once

#include <ergodyn/engines/pair_forces/terms.hpp>
#include <ergodyn/run/parameter.hpp>

namespace ergodyn {

/// The ExternalField that pulls each atom in proportion to its mass. Its energy is 0 at the origin.
struct Gravity {
  static constexpr const char* name = "gravity";  ///< in summaries

  /// The force per unit mass, as in LAMMPS's `fix gravity`. In lj Units it is the acceleration.
  Vector3 force_per_mass{};

  /// Returns the atom's energy and force.
  KOKKOS_FORCEINLINE_FUNCTION FieldTerm operator()(const AtomState& atom) const {
    const Vector3 force = times(atom.mass, force_per_mass);
    return {-dot(force, atom.unwrapped), force};
  }

  /// Throws an InputError if a component is not finite.
  void validate() const {
    require(std::isfinite(squared(force_per_mass)), "gravity is not finite");
  }
  /// The force per unit mass, for the summary.
  Json::Members describe() const {
    return Json::Members{{"force_per_mass", join(force_per_mass.values, ",")}};
  }
};

/// The ExternalField of a half-space of Lennard-Jones atoms: V(d) = ε (2/15 (σ/d)⁹ − (σ/d)³) at the
/// distance d, shifted to 0 at the cutoff. It is LAMMPS's `fix wall/lj93`. Its axis should be open.
/// An atom behind the wall stops the run.
struct Wall {
  static constexpr const char* name = "wall";  ///< in summaries

  int axis = 2;         ///< of the normal: 0, 1 or 2 for x, y or z
  double position = 0;  ///< of the plane, along that axis
  int facing = 1;       ///< 1 if the atoms are at larger coordinates, and −1 if at smaller ones
  double epsilon = 1;   ///< ε; 0 or more
  double sigma = 1;     ///< σ; above 0
  /// In units of σ; above 0. At 0.858, the minimum, the wall only repels.
  double cutoff = 2.5;

  /// Returns the atom's energy and force, which are NaN behind the wall.
  KOKKOS_FORCEINLINE_FUNCTION FieldTerm operator()(const AtomState& atom) const {
    const Vector3 normal{axis == 0 ? 1.0 * facing : 0, axis == 1 ? 1.0 * facing : 0,
                         axis == 2 ? 1.0 * facing : 0};
    const double distance = dot(normal, atom.position) - facing * position;
    if (distance >= cutoff * sigma) return {};
    const double inverse = distance > 0 ? reciprocal(distance) : unknown;
    const auto cube = [](double x) { return x * x * x; };
    const auto energy = [&](double s3) { return epsilon * (2.0 / 15 * cube(s3) - s3); };
    const double s3 = cube(sigma * inverse);
    return {energy(s3) - energy(1 / cube(cutoff)),
            times(epsilon * (1.2 * cube(s3) - 3 * s3) * inverse, normal)};
  }

  /// Lists the fields for the checks and the summary.
  std::vector<Parameter> declare() {
    return {Parameter("axis", axis, "the wall's normal").between(0, 2),
            Parameter("position", position, "the wall's coordinate").between(-1e15, 1e15),
            Parameter("facing", facing, "the side on which the atoms are"),
            Parameter("epsilon", epsilon, "the strength of the wall").between(0, 1e30),
            Parameter("sigma", sigma, "the range of the wall's repulsion").above(0),
            Parameter("cutoff", cutoff, "the range of the wall, in units of sigma").above(0)};
  }
  /// Throws an InputError if a field is out of range.
  void validate() const {
    check_parameters(*this);
    require(facing == 1 || facing == -1, "a wall's facing is ", facing, "; it must be 1 or -1");
  }
  /// The fields, for the summary.
  Json::Members describe() const { return with_parameters({}, *this).parameters; }
};

}  // namespace ergodyn
