// Builds the `Description` of an FC-LSE run, from which the run loop writes the summary and checks
// that a resumed run has the same parameters. It includes the accepted energy, for the systems that
// have one.
#pragma once

#include <ergodyn/models/fclse/detail/problem.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn::detail::fclse {

/// The accepted non-relativistic energy with fixed nuclei, in hartree, if this system has one. From
/// boron on the values are the estimates of Chakravorty, Gwaltney, Davidson, Parpia and Froese
/// Fischer, "Ground-state correlation energies for atomic ions with 3 to 18 electrons".
inline std::optional<double> known_energy(const Molecule& molecule, int state) {
  struct Known {
    std::array<int, 2> charges;  ///< the heavier nucleus first; the second is 0 in an atom
    double separation;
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
  for (const Known& entry : table) {
    if (entry.charges == std::array{heavy, light} && entry.up == molecule.up &&
        entry.down == molecule.down && entry.state == state &&
        (atom || std::abs(molecule.separation(0, 1) - entry.separation) < 5e-5))
      return entry.energy;
  }
  return {};
}

/// A hash of the basis and the orbitals, by which a resumed run notices a changed file.
inline std::string hash_of(const MolecularOrbitals& input) {
  Digest digest;
  for (const MolecularOrbitals::Shell& shell : input.shells) {
    digest.add({1.0 * shell.nucleus, 1.0 * shell.l, 1.0 * shell.functions()});
    digest.add(shell.exponents);
    digest.add(shell.coefficients);
  }
  for (const MolecularOrbitals::Orbital& orbital : input.orbitals) {
    digest.add({orbital.energy, orbital.occupation, orbital.beta ? 1.0 : 0.0});
    digest.add(orbital.coefficients);
  }
  return digest.text();
}

/// `scaling` and `generator` are the names of the model's policies.
inline Description describe(const Problem& problem, const Machine& machine, const char* scaling,
                            const char* generator) {
  const FclseParameters& parameters = problem.parameters;
  const Index block = parameters.block;
  Description model{
      "fclse",
      Json::Members{{"atoms", format_nuclei(parameters.nuclei)},
                    {"charge", *parameters.charge},
                    {"spin", *parameters.spin},
                    {"state", parameters.state},
                    {"orbitals", parameters.orbitals ? hash_of(*parameters.orbitals) : "built in"},
                    {"order", *parameters.order},
                    {"antisymmetriser",
                     at(antisymmetriser_names, static_cast<int>(*parameters.antisymmetriser))},
                    {"jastrow", at(jastrow_names, static_cast<int>(*parameters.jastrow))},
                    {"scaling", scaling},
                    {"gamma", *parameters.gamma},
                    {"block", block},
                    {"seed", parameters.seed},
                    {"random", generator}},
      Json::Members{{"points", ceil_div(*parameters.points, block) * block},
                    {"fresh_points", ceil_div(*parameters.fresh_points, block) * block}},
      machine,
      parameters.ranks,
      static_cast<double>(block),
      "points"};
  if (problem.valence_bond)
    model.parameters.emplace_back("exponents", join(parameters.exponents, ","));
  if (!problem.valence_bond) model.parameters.emplace_back("triple_order", parameters.triple_order);
  if (problem.jastrow_basis)
    model.parameters.emplace_back("jastrow_points", parameters.jastrow_points);
  model.warning = problem.excited_state_warning();
  model.constants["functions"] = problem.basis.size();
  if (const auto known = known_energy(problem.molecule(), parameters.state))
    model.exact["energy"] = *known;
  return model;
}

}  // namespace ergodyn::detail::fclse
