// What FC-LSE is asked. Whatever is left empty is chosen to suit the molecule.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/models/fclse/gaussians.hpp>

#include <optional>

namespace ergodyn {

enum class Antisymmetriser {
  permutations,  ///< of single Slater orbitals with valence-bond spin; up to four electrons
  determinants,  ///< of an atom's Hartree–Fock orbitals, or of those given
};
inline constexpr std::array antisymmetriser_names{"permutations", "determinants"};

enum class Jastrow {
  none,
  pade,    ///< exp Σ r_ij/(2 + 2 r_ij)
  fitted,  ///< in rounds before the fit of the functions; for determinants
};
inline constexpr std::array jastrow_names{"none", "pade", "fitted"};

struct FclseParameters {
  std::vector<Nucleus> nuclei{};  ///< in bohr; with `orbitals` they may be left out
  std::optional<MolecularOrbitals> orbitals{};
  std::optional<int> charge{};
  std::optional<int> spin{};  ///< 2S: the unpaired electrons
  int state = 0;              ///< among those of the start's spin and symmetry, from 0

  std::optional<int> order{};
  std::optional<Index> points{};        ///< that fit the functions
  std::optional<Index> fresh_points{};  ///< that then give the energy; by default as many
  Index block = 4096;                   ///< the points of a step, and the number of walkers
  std::uint64_t seed = 1;

  std::optional<Antisymmetriser> antisymmetriser{};
  std::optional<Jastrow> jastrow{};
  Index jastrow_points = 32768;   ///< in the last round of its fit
  int triple_order = 0;           ///< with determinants, the order of the functions on three slots
  std::optional<double> gamma{};  ///< of the scaling function
  std::vector<double> exponents{};  ///< with permutations, in place of Slater's, the largest first
  Communicator ranks{};
};

}  // namespace ergodyn
