// PairMeasurement: the thermodynamic observables of one state of molecular dynamics, and
// Relaxation, the outcome of a minimisation.
#pragma once

#include <ergodyn/core/index.hpp>
#include <ergodyn/core/vector.hpp>

namespace ergodyn {

/// The result of PairSystem::measure(), in LAMMPS's conventions. Energies are per atom, and
/// all values are in the model's Units. There are N atoms in d dimensions. A tail correction is
/// included only if PairParameters::tail is set.
struct PairMeasurement {
  double potential_energy;  ///< per atom, of all terms, with the tail correction
  double kinetic_energy;    ///< per atom
  /// The quantity that the dynamics conserve, per atom: potential plus kinetic energy, plus the
  /// energy of the Nosé–Hoover chains and the barostat, minus the heat received from a Langevin
  /// bath and the work done by a schedule.
  double conserved_energy;
  double temperature;                ///< Σ m v² / (d (N − 1) k); 0 for a single atom
  double pressure;                   ///< with the kinetic part and the tail correction
  Array<double, 6> pressure_tensor;  ///< xx, yy, zz, xy, xz, yz; its trace is d × pressure
  double virial;     ///< Σ r·f of all terms but fields, without the tail correction
  double volume;     ///< of the box; the area in two dimensions
  Vector3 momentum;  ///< the total of all atoms
  /// Since the start or reset_displacements(). The mean displacement of the atoms and the scaling
  /// of the box by a barostat are taken out.
  double mean_squared_displacement;
  /// The part of `conserved_energy` that no force accounts for, so that even exact integration
  /// changes it: V(cutoff) for each pair within a plain cutoff, and the matching part of the tail
  /// correction. The test for energy drift leaves it out.
  double cutoff_energy;
};

/// The result of PairSystem::minimize().
struct Relaxation {
  Index steps;           ///< that the minimiser took
  double largest_force;  ///< that is left on any atom
  bool converged;        ///< whether that force is within the tolerance
};

}  // namespace ergodyn
