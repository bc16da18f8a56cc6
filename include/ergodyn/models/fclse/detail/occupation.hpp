// Which of a file's orbitals the determinant takes.
#pragma once

#include <ergodyn/models/fclse/detail/cusp.hpp>
#include <ergodyn/models/fclse/gaussians.hpp>

#include <algorithm>

namespace ergodyn::detail::fclse {

inline void check_orbitals(const MolecularOrbitals& given) {
  for (const MolecularOrbitals::Shell& shell : given.shells) {
    require(shell.nucleus >= 0 && shell.nucleus < count(given.nuclei) && shell.degree >= 0 &&
                shell.degree <= 4 && shell.exponents.size() == shell.coefficients.size(),
            given.name,
            ": a shell needs one of the nuclei, a degree from 0 to 4, and a coefficient for each "
            "exponent");
  }
  for (const MolecularOrbitals::Orbital& one : given.orbitals) {
    require(count(one.coefficients) == given.functions(), given.name, ": an orbital has ",
            one.coefficients.size(), " coefficients, for ", given.functions(), " functions");
    require(std::abs(one.occupation - std::round(one.occupation)) < 1e-3 && one.occupation > -0.5 &&
                one.occupation < 2.5,
            given.name, ": an orbital's occupation is ", one.occupation,
            "; each must be 0, 1 or 2, as in one determinant");
  }
}

inline bool is_unrestricted(const MolecularOrbitals& given) {
  return std::any_of(given.orbitals.begin(), given.orbitals.end(),
                     [](const auto& one) { return one.beta; });
}

/// The electrons of spin up and down that its occupations give.
inline std::array<int, 2> electrons_in(const MolecularOrbitals& given) {
  std::array<int, 2> sums{};
  for (const MolecularOrbitals::Orbital& one : given.orbitals) {
    sums[one.beta ? 1 : 0] += one.occupation > 0.5 ? 1 : 0;
    sums[1] += one.occupation > 1.5 ? 1 : 0;
  }
  return sums;
}

struct Occupied {
  Orbitals orbitals;
  Filling filling;
};

/// The fullest orbitals, and among those the lowest, with their cusps. A level is those of one
/// energy, or the cores of like atoms.
inline Occupied occupy(const MolecularOrbitals& given, const Molecule& molecule) {
  const auto orbital = [&](int k) -> const MolecularOrbitals::Orbital& {
    return at(given.orbitals, k);
  };
  const auto lowest = [&](bool beta, int wanted) {
    std::vector<int> all;
    for (int k = 0; k < count(given.orbitals); ++k) {
      if (orbital(k).beta == beta) all.push_back(k);
    }
    require(count(all) >= wanted, given.name, " has ", all.size(), beta ? " beta" : "",
            " orbitals, and this charge and spin need ", wanted);
    std::stable_sort(all.begin(), all.end(), [&](int a, int b) {
      return std::pair(-std::round(orbital(a).occupation), orbital(a).energy) <
             std::pair(-std::round(orbital(b).occupation), orbital(b).energy);
    });
    all.resize(to_size(wanted));
    return all;
  };
  std::vector<int> chosen = lowest(false, molecule.up);
  Filling filling{{0}, {0}};
  for (int s = 1; s < molecule.up; ++s) {
    const double energy = orbital(at(chosen, s)).energy;
    const bool apart = std::abs(energy - orbital(at(chosen, s - 1)).energy) >
                       (energy < -2 ? -0.02 * energy : 1e-4);
    filling.orbitals.push_back(s);
    filling.levels.push_back(filling.levels.back() + (apart ? 1 : 0));
  }
  for (int s = 0; s < molecule.down; ++s) {
    filling.orbitals.push_back(is_unrestricted(given) ? molecule.up + s : s);
    filling.levels.push_back(at(filling.levels, s));
  }
  if (is_unrestricted(given)) {
    for (const int k : lowest(true, molecule.down)) chosen.push_back(k);
  }

  const Orbitals orbitals = cartesian_form(given, chosen);
  const std::vector<double> s = overlaps(orbitals, molecule.nuclei);
  for (int k = 0; k < count(s); ++k) {
    const int p = at(chosen, k / orbitals.size);
    const int q = at(chosen, k % orbitals.size);
    require(orbital(p).beta != orbital(q).beta ||
                std::abs(at(s, k) - (p == q ? 1 : 0)) < max_overlap_error,
            given.name, ": its orbitals are not orthonormal: ", p + 1, " and ", q + 1,
            " overlap by ", rounded(at(s, k), 4),
            ". The file is cut short, or keeps neither Molden's conventions nor those of ORCA, "
            "Psi4, Turbomole or CFOUR");
  }
  return {with_cusps(orbitals, molecule), filling};
}

}  // namespace ergodyn::detail::fclse
