// The parameters of FC-LSE. An optional field that is left empty gets a value that suits the
// molecule.
#pragma once

#include <ergodyn/comm/communicator.hpp>
#include <ergodyn/models/fclse/molecule.hpp>

#include <optional>

namespace ergodyn {

enum class Antisymmetriser {
  permutations,
  determinants,
};
inline constexpr std::array antisymmetriser_names{"permutations", "determinants"};

enum class Jastrow {
  none,
  pade,
  fitted,
};
inline constexpr std::array jastrow_names{"none", "pade", "fitted"};

struct FclseParameters {
  std::vector<Nucleus> nuclei{};
  std::optional<MolecularOrbitals> orbitals{};
  std::optional<int> charge{};
  std::optional<int> spin{};
  int state = 0;

  std::optional<int> order{};
  std::optional<Index> points{};
  std::optional<Index> fresh_points{};
  Index block = 4096;
  std::uint64_t seed = 1;

  std::optional<Antisymmetriser> antisymmetriser{};
  std::optional<Jastrow> jastrow{};
  Index jastrow_points = 32768;
  int triple_order = 0;
  std::optional<double> gamma{};
  std::vector<double> exponents{};
  Communicator ranks{};
};

}  // namespace ergodyn
