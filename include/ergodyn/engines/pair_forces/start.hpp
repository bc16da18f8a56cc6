// The initial state of molecular dynamics: a perfect Crystal, which is generated on the device, or
// Atoms from the host. PairStart is the argument that accepts either.
#pragma once

#include <ergodyn/engines/pair_forces/atoms.hpp>
#include <ergodyn/run/parameter.hpp>

#include <numeric>

namespace ergodyn {

/// A perfect lattice: face-centred cubic with four atoms in a unit cell, or in two dimensions
/// hexagonal with two atoms in a cell of sides 1 : √3. All masses are 1. The velocities are
/// Maxwellian, with zero total momentum and exactly the given temperature. The defaults are the
/// state of LAMMPS's melt benchmark.
struct Crystal {
  /// Unit cells along each axis; two numbers make it 2D.
  std::vector<Index> cells{10, 10, 10};
  double density = 0.8442;    ///< atoms per unit volume, or area; above 0
  double temperature = 1.44;  ///< of the velocities; 0 or more
  /// The relative abundance of each atom type, each above 0. Types are assigned to sites at random.
  std::vector<double> shares{1};

  /// Lists the parameters for the checks, the summary and a driver's flags.
  std::vector<Parameter> declare() {
    return {
        Parameter(
            "cells", cells,
            "the crystal's unit cells along each axis, as in 16x32x32 (fcc) or 40x24 (hexagonal)")
            .at_least(1)
            .scanned(),
        Parameter("density", density, "the crystal's atoms per unit volume").above(0).scanned(),
        Parameter("temperature", temperature, "the temperature of the initial velocities")
            .between(0, 1e100)
            .without_flag()
            .unrecorded()};  // recorded as start_temperature
  }

  /// 2 or 3: the length of `cells`.
  int dimensions() const { return static_cast<int>(cells.size()); }
  /// The atoms in a unit cell.
  int basis() const { return dimensions() == 3 ? 4 : 2; }
  /// The number of atoms.
  Index size() const {
    return std::accumulate(cells.begin(), cells.end(), Index{basis()}, std::multiplies());
  }

  /// The sides of the unit cell.
  Vector3 spacing() const {
    const double side =
        dimensions() == 3 ? std::cbrt(4 / density) : std::sqrt(2 / (std::sqrt(3.0) * density));
    return {side, dimensions() == 3 ? side : side * std::sqrt(3.0), side};
  }

  /// The box that the crystal fills.
  PeriodicBox box() const {
    PeriodicBox box{.origin = {0, 0, dimensions() == 3 ? 0 : -0.5}, .dimensions = dimensions()};
    for (int axis = 0; axis < dimensions(); ++axis)
      box.lengths[axis] = spacing()[axis] * static_cast<double>(cells[to_size(axis)]);
    return box;
  }

  /// Throws an InputError that names a value out of range.
  void validate() const {
    require(dimensions() == 2 || dimensions() == 3, "cells has ", dimensions(),
            " sides; it must have 2 or 3");
    check_parameters(*this);
    double atoms = basis();
    for (const Index side : cells) atoms *= static_cast<double>(side);
    require_within("the number of atoms", atoms, 1, max_atoms);
    require_within("the number of atom types", static_cast<int>(shares.size()), 1, max_atom_types);
    for (const double share : shares) require_positive("a type's share", share);
    box().validate();
  }

  /// The number of atoms of each type: `shares`, rounded so that they add up to size().
  std::vector<Index> counts() const {
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::vector<Index> per_type;
    double so_far = 0;
    Index placed = 0;
    for (const double share : shares) {
      const Index end = std::llround((so_far += share) / total * static_cast<double>(size()));
      per_type.push_back(end - std::exchange(placed, end));
    }
    return per_type;
  }
};

/// Refers to a Crystal or to Atoms, either of which converts to it. It does not own them, so use it
/// only as a function's argument.
struct PairStart {
  const Crystal* crystal = nullptr;  ///< null if the start is Atoms
  const Atoms* atoms = nullptr;      ///< null if the start is a Crystal

  /// Starts from a crystal.
  PairStart(const Crystal& start) : crystal(&start) {}  // NOLINT(google-explicit-constructor)
  /// Starts from the given atoms.
  PairStart(const Atoms& start) : atoms(&start) {}  // NOLINT(google-explicit-constructor)

  /// 2 or 3.
  int dimensions() const {
    return crystal != nullptr ? crystal->dimensions() : atoms->box.dimensions;
  }

  /// The mass of each type; empty if all are 1.
  std::vector<double> masses() const {
    return atoms != nullptr ? atoms->masses : std::vector<double>{};
  }
};

}  // namespace ergodyn
