// The description of a molecule for FC-LSE: its fixed nuclei and, optionally, molecular orbitals
// from a quantum chemistry program. files.hpp reads both from files. Lengths are in bohr, and
// energies in hartree.
#pragma once

#include <ergodyn/core/vector.hpp>

#include <string>
#include <vector>

namespace ergodyn {

/// A nucleus, as a point charge at a fixed position.
struct Nucleus {
  int charge;          ///< atomic number, from 1 (H) to 36 (Kr)
  Vector3 position{};  ///< in bohr; each coordinate from −10⁴ to 10⁴
};

/// Molecular orbitals in a basis of contracted Gaussians, as `read_molden` returns them.
///
/// The conventions are those of the Molden format: each primitive and each contracted function has
/// norm 1, and the functions of a shell are in Molden's order.
struct MolecularOrbitals {
  /// The basis functions on one nucleus that share a contraction and an angular momentum.
  struct Shell {
    int nucleus;                         ///< index into `nuclei`, from 0
    int l;                               ///< angular momentum, from 0 (s) to 4 (g)
    bool spherical = true;               ///< real solid harmonics if true, or else Cartesian powers
    std::vector<double> exponents{};     ///< of the primitive Gaussians, in 1/bohr²
    std::vector<double> coefficients{};  ///< of the contraction, one for each exponent

    /// The number of basis functions in the shell.
    int functions() const { return spherical ? 2 * l + 1 : (l + 1) * (l + 2) / 2; }
  };

  /// One molecular orbital.
  struct Orbital {
    double energy = 0;      ///< in hartree; it orders the orbitals and groups them
    double occupation = 0;  ///< 0, 1 or 2 electrons
    bool beta = false;      ///< whether it is a spin-down orbital of an unrestricted set
    std::vector<double> coefficients{};  ///< one for each basis function, shell by shell
  };

  std::string name{};               ///< what error messages call these orbitals, such as a path
  std::vector<Nucleus> nuclei{};    ///< the molecule to which the orbitals belong
  std::vector<Shell> shells{};      ///< the basis set
  std::vector<Orbital> orbitals{};  ///< the occupied orbitals, and any virtual ones

  /// The number of basis functions in all the shells.
  int functions() const {
    int sum = 0;
    for (const Shell& shell : shells) sum += shell.functions();
    return sum;
  }
};

}  // namespace ergodyn
