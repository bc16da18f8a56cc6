// What a run says of itself, and the energies that are known.
#pragma once

#include <ergodyn/models/fclse/detail/problem.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::fclse {

/// Non-relativistic, with fixed nuclei. From boron on they are the estimates of Chakravorty,
/// Gwaltney, Davidson, Parpia and Froese Fischer, "Ground-state correlation energies for atomic
/// ions with 3 to 18 electrons".
inline std::optional<double> known_energy(const Molecule& molecule, int state) {
  struct Known {
    std::array<int, 2> charges;
    double apart;
    int up;
    int down;
    int state;
    double energy;
  };
  constexpr Known table[] = {
      {{1, 0}, 0, 1, 1, 0, -0.527751017},      {{2, 0}, 0, 1, 1, 0, -2.903724377},
      {{2, 0}, 0, 1, 1, 1, -2.145974046},      {{2, 0}, 0, 2, 0, 0, -2.175229378},
      {{3, 0}, 0, 2, 1, 0, -7.478060324},      {{4, 0}, 0, 2, 2, 0, -14.6673565},
      {{5, 0}, 0, 3, 2, 0, -24.65391},         {{6, 0}, 0, 4, 2, 0, -37.8450},
      {{7, 0}, 0, 5, 2, 0, -54.5892},          {{8, 0}, 0, 5, 3, 0, -75.0673},
      {{9, 0}, 0, 5, 4, 0, -99.7339},          {{10, 0}, 0, 5, 5, 0, -128.9376},
      {{1, 1}, 1.4011, 1, 1, 0, -1.174475931}, {{3, 1}, 3.015, 2, 2, 0, -8.070548}};
  if (count(molecule.nuclei) > 2) return {};
  const bool atom = count(molecule.nuclei) == 1;
  const auto [light, heavy] =
      std::minmax({molecule.charge_of(0), atom ? 0 : molecule.charge_of(1)});
  if (atom && molecule.electrons() == 1) return -0.5 * heavy * heavy / ((state + 1) * (state + 1));
  for (const Known& one : table) {
    if (one.charges == std::array{heavy, light} && one.up == molecule.up &&
        one.down == molecule.down && one.state == state &&
        (atom || std::abs(molecule.apart(0, 1) - one.apart) < 5e-5))
      return one.energy;
  }
  return {};
}

/// Of the numbers as they were given.
inline std::string hash_of(const MolecularOrbitals& given) {
  Digest digest;
  for (const MolecularOrbitals::Shell& shell : given.shells) {
    digest.add({1.0 * shell.nucleus, 1.0 * shell.degree, 1.0 * shell.functions()});
    digest.add(shell.exponents);
    digest.add(shell.coefficients);
  }
  for (const MolecularOrbitals::Orbital& orbital : given.orbitals) {
    digest.add({orbital.energy, orbital.occupation, orbital.beta ? 1.0 : 0.0});
    digest.add(orbital.coefficients);
  }
  return digest.text();
}

inline Description describe(const Problem& problem, const Machine& machine, const char* scaling,
                            const char* generator) {
  const FclseParameters& given = problem.given;
  const Index block = given.block;
  Description model{
      "fclse",
      Json::Members{
          {"atoms", text_of(given.nuclei)},
          {"charge", *given.charge},
          {"spin", *given.spin},
          {"state", given.state},
          {"orbitals", given.orbitals ? hash_of(*given.orbitals) : "built in"},
          {"order", *given.order},
          {"antisymmetriser", at(antisymmetriser_names, static_cast<int>(*given.antisymmetriser))},
          {"jastrow", at(jastrow_names, static_cast<int>(*given.jastrow))},
          {"scaling", scaling},
          {"gamma", *given.gamma},
          {"block", block},
          {"seed", given.seed},
          {"random", generator}},
      Json::Members{{"points", ceil_div(*given.points, block) * block},
                    {"fresh_points", ceil_div(*given.fresh_points, block) * block}},
      machine,
      given.ranks,
      static_cast<double>(block),
      "points"};
  if (problem.start) model.parameters.emplace_back("exponents", join(given.exponents, ","));
  if (!problem.start) model.parameters.emplace_back("triple_order", given.triple_order);
  if (problem.jastrow_basis) model.parameters.emplace_back("jastrow_points", given.jastrow_points);
  model.warning = problem.caveat();
  model.constants["functions"] = problem.basis.size();
  if (const auto known = known_energy(problem.molecule(), given.state))
    model.exact["energy"] = *known;
  return model;
}

}  // namespace ergodyn::detail::fclse
